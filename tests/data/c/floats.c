// Signed zeros, NaNs, rounding, and the wider types of numbers.
#include <complex.h>
#include <math.h>
#include <stdio.h>

typedef int four __attribute__((vector_size(16)));

static double plus_zero(double x) { return x + 0.0; }
static double times_zero(double x) { return x * 0.0; }
static double from_zero(double x) { return 0.0 - x; }
static int is_less(double x, double y) { return !(x >= y); }
static double smaller(double x, double y) { return x < y ? x : y; }

int main(int argc, char **argv) {
  volatile double hidden[] = {-0.0, 0.0, NAN, INFINITY, 1e308, 0.1, -2.5};
  for (int i = 0; i < 7; i++) {
    double x = hidden[i];
    printf("%a %a %a %a", fabs(x - x), plus_zero(x), fabs(times_zero(x)), (x + 1e16) - 1e16);
    printf(" %d %d %d", x == x, is_less(x, 1), !isnan(x) && signbit(from_zero(x)));
    printf(" %a %a %a\n", smaller(x, 0.0), x / 3 * 3, (double)(float)x);
  }
  printf("%a %a %a\n", plus_zero(-0.0), times_zero(-1.0), from_zero(0.0));
  printf("%a %a %d\n", (double)(float)16777217, (double)(0.1f + 0.2f), (int)-2.9);
  printf("%a %a %a\n", floor(-0.5), fmod(-7.5, 2), (double)(unsigned long)-argc);
  long double third = 1.0L / (argc + 2);
  double complex z = (argc + 2 * I) * (3 - I);
  printf("%La %a %a\n", third * 3 - third, creal(z), cimag(z));
  unsigned __int128 wide = (unsigned __int128)-1ul * (argc + 2) >> 3;
  four lanes = (four){1, 2, 3, 4} * argc + 1;
  lanes[2] = lanes[0] << 4;
  int product;
  printf("%lx %lx %d %d\n", (long)(wide >> 60), (long)wide, lanes[2] + lanes[3],
         __builtin_mul_overflow(1 << 30, argc + 1, &product));
}
