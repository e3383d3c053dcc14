// Unions, memcpy, bit fields, and what types say about aliasing.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

union word { float real; uint32_t bits; uint8_t bytes[4]; struct { uint16_t low, high; } halves; };
struct value { union { double number; long integer; const char *text; } as; char kind; };
struct padded { char small; long wide; short middle; };
struct __attribute__((packed)) packed { char small; int wide; };
struct flags { unsigned a : 3; int b : 7; unsigned long c : 40; _Bool d : 1; };
struct inner { int x, y; };
struct outer { long head; struct inner inner; int tail[2]; };

static uint64_t bits_of(double number) {
  uint64_t bits;
  memcpy(&bits, &number, sizeof bits);
  return bits;
}

static struct value choose(int kind) {
  struct value value;
  if (kind == 0) value.as.number = 1.5;
  else if (kind == 1) value.as.integer = 42;
  else value.as.text = "text";
  value.kind = kind;
  return value;
}

__attribute__((noinline)) static int nested(struct outer *outer, struct inner *inner, int *cell) {
  outer->inner.y = 1;
  inner->y = 2;
  int sum = outer->inner.y;
  *cell = 30;
  sum += inner->y;
  outer->tail[0] = 400;
  ((char *)outer)[sizeof(long) + sizeof *inner] = 1;
  return sum + outer->tail[0];
}

static const struct padded table[] = {{1, 2, 3}, {4, 5, 6}};
static const double reals[] = {0.5, -0.0};
static int never_written[3] = {7, 8, 9}, never_read, counted;

int main(int argc, char **argv) {
  union word word = {.real = argc};
  word.bytes[1] = 0x12;
  word.halves.high ^= 0x8000;
  printf("%x %x %lx\n", word.bits, word.halves.low, bits_of(argc + 0.25));
  struct value a = choose(argc - 1), b = choose(argc), c = choose(argc + 1), d = c;
  printf("%g %ld %s\n", a.as.number, b.as.integer, d.as.text);

  struct padded from, to;
  unsigned char raw[sizeof from];
  memset(&from, 0xab, sizeof from);
  to = from;
  memcpy(raw, &from, sizeof raw);
  printf("%x %lx %x\n", raw[3], to.wide, to.middle);
  char shifted[] = "0123456789";
  memmove(shifted + 2, shifted, 6);
  struct packed packed = {1, 0x01020304 * argc};
  int unaligned;
  memcpy(&unaligned, (char *)&packed + 1, 4);
  struct flags flags = {5, -20 * argc, 1ul << 39, 1};
  flags.a += 4;
  printf("%s %x %u %d %lx %d\n", shifted, unaligned, flags.a, flags.b, (long)flags.c, flags.d);

  struct outer outer;
  printf("%d\n", nested(&outer, &outer.inner, &outer.inner.y));
  short half;
  memcpy(&half, "abcd" + 1, 2);
  never_read = counted++;
  printf("%ld %d %g %x %d %d\n", table[1].wide, table[argc].middle, reals[1], half,
         never_written[2] + never_written[argc], counted);
  printf("%zu %d\n", strlen("ab\0cd"), strcmp("ab", "b") < 0);
  size_t before = strlen(shifted);
  shifted[4] = 0;
  printf("%zu %zu\n", before, strlen(shifted));
}
