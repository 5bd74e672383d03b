// Every command, in the order of --help: COMMAND(name) stands for `const Command name_command`.
COMMAND(devices)
COMMAND(encode)
COMMAND(decode)
COMMAND(syndrome)
COMMAND(bench)
COMMAND(tune)
COMMAND(ib_design)
COMMAND(version)
