// setjmp, computed goto and switches that fall through.
#include <setjmp.h>
#include <stdio.h>

static jmp_buf landing;
static int depth;

static void descend(int levels) {
  depth++;
  if (levels == 0) longjmp(landing, depth);
  descend(levels - 1);
  depth = -100;
}

static int guarded(int levels) {
  volatile int attempts = 0;
  int before = levels * 3;
  int code = setjmp(landing);
  attempts++;
  if (code == 0) descend(levels);
  return code * 100 + attempts * 10 + before;
}

static int retry(void) {
  static int tries;
  volatile int total = 0;
  setjmp(landing);
  total += ++tries;
  if (tries < 4) longjmp(landing, 1);
  return total;
}

static long interpret(const unsigned char *code) {
  static const void *const handlers[] = {&&halt, &&add, &&twice, &&again, &&same};
  long value = 1;
  int rounds = 3;
  const unsigned char *start = code;
  goto *handlers[*code++];
add:
  value += *code++;
  goto *handlers[*code++];
twice:
  value *= 2;
  goto *handlers[*code++];
same:
  value *= 2;
  goto *handlers[*code++];
again:
  if (--rounds) code = start;
  goto *handlers[*code++];
halt:
  return value;
}

static void unrolled_copy(char *to, const char *from, int count) {
  int rounds = (count + 3) / 4;
  switch (count % 4) {
    case 0: do { *to++ = *from++;
    case 3: *to++ = *from++;
    case 2: *to++ = *from++;
    case 1: *to++ = *from++;
    } while (--rounds > 0);
  }
}

int main(int argc, char **argv) {
  static const unsigned char program[] = {1, 5, 2, 4, 3, 1, 7, 0};
  char copy[16] = {0};
  printf("%d\n", guarded(argc + 2));
  printf("%d\n", retry());
  printf("%ld\n", interpret(program));
  unrolled_copy(copy, "abcdefghijklmno", 9 + argc);
  puts(copy);
}
