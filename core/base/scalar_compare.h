/* Part of scalar.h, included once per integer and float dtype: comparisons. */

SCALAR_FUNCTION uint8_t SCALAR_NAME(eq)(SCALAR_TYPE a, SCALAR_TYPE b) { return a == b; }
SCALAR_FUNCTION uint8_t SCALAR_NAME(ne)(SCALAR_TYPE a, SCALAR_TYPE b) { return a != b; }
SCALAR_FUNCTION uint8_t SCALAR_NAME(lt)(SCALAR_TYPE a, SCALAR_TYPE b) { return a < b; }
SCALAR_FUNCTION uint8_t SCALAR_NAME(le)(SCALAR_TYPE a, SCALAR_TYPE b) { return a <= b; }
SCALAR_FUNCTION uint8_t SCALAR_NAME(gt)(SCALAR_TYPE a, SCALAR_TYPE b) { return a > b; }
SCALAR_FUNCTION uint8_t SCALAR_NAME(ge)(SCALAR_TYPE a, SCALAR_TYPE b) { return a >= b; }
