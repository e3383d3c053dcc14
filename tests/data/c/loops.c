// Loops over arrays, at every length and overlap near that of a vector.
#include <stdio.h>
#include <string.h>

#define APART __attribute__((noinline)) static

APART void add(int *to, const int *from, int count, int extra) {
  for (int i = 0; i < count; i++) to[i] += from[i] * 3 + extra + i;
}

APART void clamp_down(unsigned short *end, unsigned count, unsigned limit) {
  do {
    unsigned value = *--end;
    *end = value >= limit ? value - limit : 0;
  } while (--count);
}

APART void copy_down(char *to, const char *from, long count) {
  while (count-- > 0) to[count] = from[count] ^ (char)count;
}

APART void copy_until(char *to, const char *from, const char *end) {
  while (from != end) *to++ = *from++;
}

APART int sum(const short *cells, unsigned first, unsigned last) {
  int total = 7;
  for (unsigned i = first; i <= last; i++) total += cells[i];
  return total;
}

APART void running(int *cells, int count) {
  for (int i = 1; i < count; i++) cells[i] += cells[i - 1];
}

APART void prefix(int *cells, int count) {
  int total = 0;
  for (int i = 0; i < count; i++) cells[i] = total += cells[i];
}

APART float scale(float *cells, int count) {
  float total = 0;
  for (int i = 0; i < count; i++) cells[i] = cells[i] * 1.1f + i;
  for (int i = 0; i < count; i++) total += cells[i];
  return total;
}

APART void widen(int *to, const char *from, int count) {
  for (int i = 0; i < count; i++) to[i] = from[i];
}

APART void wrapping(char *cells, unsigned char index, int count) {
  for (int i = 0; i < count; i++) cells[index++] = i;
}

static unsigned checksum;

static void absorb(const void *data, size_t size) {
  for (size_t i = 0; i < size; i++) checksum = checksum * 31 + ((const unsigned char *)data)[i];
}

int main(void) {
  int ints[80];
  short shorts[80];
  char bytes[256];
  float floats[80];
  for (int count = 0; count < 40; count++) {
    for (int gap = -18; gap <= 18; gap++) {
      for (int i = 0; i < 256; i++) bytes[i] = i * 7 + count;
      for (int i = 0; i < 80; i++) floats[i] = shorts[i] = ints[i] = i * 397 - gap;
      add(ints + 20, ints + 20 + gap, count, gap);
      running(ints, count / 8);
      prefix(ints, count / 4);
      clamp_down((unsigned short *)shorts + 60, count + 1, 9000 + gap);
      copy_down(bytes + 20, bytes + 20 + gap, count);
      copy_until(bytes + 120, bytes + 120 + gap, bytes + 120 + gap + count);
      wrapping(bytes, 240 + gap, count);
      widen(ints + 70, (char *)(ints + 70) + gap, count / 4);
      checksum += sum(shorts, 19 + gap, count + 1) + (int)scale(floats, count);
      absorb(ints, sizeof ints), absorb(shorts, sizeof shorts), absorb(bytes, sizeof bytes);
    }
    printf("%x\n", checksum);
  }
}
