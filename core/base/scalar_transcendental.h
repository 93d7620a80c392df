/* Part of scalar.h: exp, log, sin, cos and tanh. */

SCALAR_FUNCTION float scalar_exp_f32(float a) { return expf(a); }
SCALAR_FUNCTION double scalar_exp_f64(double a) { return exp(a); }

SCALAR_FUNCTION float scalar_log_f32(float a) { return logf(a); }
SCALAR_FUNCTION double scalar_log_f64(double a) { return log(a); }

SCALAR_FUNCTION float scalar_sin_f32(float a) { return sinf(a); }
SCALAR_FUNCTION double scalar_sin_f64(double a) { return sin(a); }

SCALAR_FUNCTION float scalar_cos_f32(float a) { return cosf(a); }
SCALAR_FUNCTION double scalar_cos_f64(double a) { return cos(a); }

SCALAR_FUNCTION float scalar_tanh_f32(float a) { return tanhf(a); }
SCALAR_FUNCTION double scalar_tanh_f64(double a) { return tanh(a); }
