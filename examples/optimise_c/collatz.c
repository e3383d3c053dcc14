/* Prints the start below 10,000 with the longest Collatz sequence, and its number of steps. */
#include <stdio.h>

static int steps(long n) {
  int count = 0;
  long peak = n; /* never read */
  while (n != 1) {
    if (n % 2 == 0) {
      n = n / 2;
    } else {
      n = 3 * n + 1;
    }
    peak = peak + n;
    count = count + 1;
  }
  return count;
}

int main(void) {
  int best = 1;
  for (int start = 2; start < 10000; start++) {
    if (steps(start) > steps(best))
      best = start;
  }
  printf("%d takes %d steps\n", best, steps(best));
  return 0;
}
