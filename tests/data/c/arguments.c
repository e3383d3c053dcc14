// Variable arguments, structs by value and function pointers.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct pair { int low; float high; };
struct large { long cells[5]; char tag; };

static double mixed_sum(const char *kinds, ...) {
  va_list list, again;
  double sum = 0;
  va_start(list, kinds);
  va_copy(again, list);
  for (const char *kind = kinds; *kind; kind++) {
    if (*kind == 'i') sum += va_arg(list, int);
    else if (*kind == 'd') sum += va_arg(list, double);
    else sum += va_arg(list, struct large).cells[4];
  }
  sum += va_arg(again, int);
  va_end(again);
  va_end(list);
  return sum;
}

static int first(int value, ...) { return value; }

static struct pair swapped(struct pair pair) { return (struct pair){pair.high, pair.low}; }

static long spoil(struct large copy, struct large *original) {
  copy.cells[0] += 100;
  original->cells[1] += 7;
  return copy.cells[0] + copy.cells[1];
}

static struct large rotated(struct large from, int unused) {
  struct large to = from;
  for (int i = 0; i < 5; i++) to.cells[i] = from.cells[(i + 1) % 5];
  return to;
}

static int twice(int x) { return 2 * x; }
static int negated(int x) { return -x; }
static int ignores(int x) { return 3; }
static int apply(int (*function)(int), int x) { return function(x); }
static int (*const table[])(int) = {twice, negated, ignores};
static int (*chosen)(int) = twice;
static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

__attribute__((noinline)) static int peek(const int *cell) { return *cell; }
__attribute__((noinline)) static int ends_in_a_call(int x) {
  int local = x + 1;
  return peek(&local);
}

int main(int argc, char **argv) {
  struct large large = {{1, 2, 3, 4, argc}, 'x'};
  printf("%g %d\n", mixed_sum("idsi", 1, 2.5, large, 8), first(4, 5.0));
  struct pair pair = swapped(swapped((struct pair){argc, 9.5f}));
  printf("%d %g\n", pair.low, pair.high);
  for (int i = 0; i < 3; i++) printf("%ld ", spoil(large, &large));
  large = rotated(rotated(large, 0), 1);
  printf("%ld %ld %c\n", large.cells[0], large.cells[4], large.tag);
  if (argc == 1) chosen = negated;
  printf("%d %d %d %d\n", apply(twice, 4), table[1](5), table[argc + 1](6), chosen(7));
  int numbers[] = {3, 1, 2};
  qsort(numbers, 3, sizeof *numbers, ascending);
  printf("%d %d %d\n", numbers[0], numbers[2], ends_in_a_call(argc));
}
