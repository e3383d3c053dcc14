// Arrays of variable length, restrict, atomics and volatile.
#include <alloca.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static long triangle(int size) {
  int cells[size];
  long sum = 0;
  for (int i = 0; i < size; i++) cells[i] = i;
  for (int i = 0; i < size; i++) sum += cells[size - 1 - i];
  return sum;
}

static int scratch(int size) {
  volatile char *bytes = alloca(size);
  bytes[0] = 1;
  return bytes[0];
}

static int fresh_each_time(int index) {
  int cells[4] = {0};
  return ++cells[index & 3];
}

static void add_into(int *restrict to, const int *restrict from) {
  *to += *from;
  *to += *from;
}

static void overlapping(int *to, const int *from, int count) {
  for (int i = 0; i < count; i++) to[i] += *from;
}

static int may_not_run(const int *cell, int divisor, int count) {
  int sum = 0;
  for (int i = 0; i < count; i++) sum += *cell + 100 / divisor;
  return sum;
}

static _Thread_local int per_thread = 5;
static atomic_int shared;
__attribute__((weak)) int replaceable(void) { return 1; }
extern int absent(void) __attribute__((weak));
static int started;
__attribute__((constructor)) static void start(void) { started = 11; }

int main(int argc, char **argv) {
  long total = 0;
  // These would overflow the stack if a call's memory outlived the call.
  for (int i = 0; i < 20000; i++) total += scratch(4096 * argc) + fresh_each_time(i);
  for (int i = 0; i < 3000; i++) total += triangle(1000 + argc);
  int a = 1, b = 2, cells[] = {1, 2, 3};
  add_into(&a, &b);
  add_into(&b, &a);
  overlapping(cells, cells + 1, 3);
  printf("%ld %d %d %d %d\n", total, a, b, cells[2], may_not_run(NULL, argc - 1, argc - 1));

  atomic_int local = 3;
  int expected = 4;
  atomic_fetch_add(&local, 1);
  int swapped = atomic_compare_exchange_strong(&local, &expected, 9);
  int failed = atomic_compare_exchange_strong(&local, &expected, 10);
  atomic_store_explicit(&shared, 2, memory_order_release);
  atomic_thread_fence(memory_order_seq_cst);
  printf("%d %d %d %d\n", swapped, failed, expected, atomic_exchange(&shared, local) + shared);

  int *heap = calloc(4, sizeof *heap);
  heap[1] = 6;
  heap = realloc(heap, 64 * sizeof *heap);
  printf("%d %d %d %d %d\n", heap[0] + heap[1], ++per_thread, replaceable(), absent == 0, started);
  free(heap);
}
