paritas_add_folder()
