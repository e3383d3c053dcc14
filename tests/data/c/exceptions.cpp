// Calls that are inlined under an invoke, with and without landing pads of their own.
extern "C" int printf(const char *, ...);

struct Noisy {
  int number;
  ~Noisy() { printf("~%d ", number); }
};

__attribute__((noinline)) static int checked(int x) {
  if (x > 2) throw x;
  return x;
}

static int plain(int x) { return checked(x) + checked(x + 1); }

static int cleaning(int x) {
  Noisy noisy{x};
  return plain(x);
}

static int catching(int x) {
  try {
    return cleaning(x);
  } catch (double) {
    return -1;
  }
}

int main(int argc, char **) {
  for (int i = 0; i < 4 * argc; i++) {
    int stage = 0;
    try {
      stage = 1;
      stage += plain(i - 1);
      stage += 10 * catching(i);
    } catch (int thrown) {
      printf("caught %d ", thrown);
    }
    printf("%d\n", stage);
  }
}
