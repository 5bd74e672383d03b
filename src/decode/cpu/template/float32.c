// Min-sum and sum-product in float32.
#include "decode/cpu/template/prelude.h"

#define KERNELS FOR_ISA(pt_float32)
typedef float Item;
typedef Floats Items;
typedef Ints ItemBits;
#define item_signs(x) int_signs((Ints)(x))
#define smaller_items smaller_floats
#define larger_items larger_floats
#define SUM_PRODUCT_CAP PT_SUM_PRODUCT_CAP_32
enum { MANTISSA_BITS = 23, EXP_TERMS = 6, LOG_TERMS = 3 };

#include "decode/cpu/template/real.h"
#include "decode/cpu/template/steps.h"
