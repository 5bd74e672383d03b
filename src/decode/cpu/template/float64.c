// Min-sum and sum-product in float64.
#include "decode/cpu/template/prelude.h"

#define KERNELS FOR_ISA(pt_float64)
typedef double Item;
typedef Doubles Items;
typedef Longs ItemBits;
#define item_signs(x) long_signs((Longs)(x))
#define smaller_items smaller_doubles
#define larger_items larger_doubles
#define SUM_PRODUCT_CAP PT_SUM_PRODUCT_CAP_64
enum { MANTISSA_BITS = 52, EXP_TERMS = 13, LOG_TERMS = 10 };

#include "decode/cpu/template/real.h"
#include "decode/cpu/template/steps.h"
