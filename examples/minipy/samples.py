def gcd(a: int, b: int) -> int:
    while b:
        rest = a % b
        a = b
        b = rest
    return a


def collatz_steps(n: int, limit: int) -> int:
    steps = 0
    while n != 1 and steps < limit:
        n = next_collatz(n)
        steps += 1
    return steps


def next_collatz(n: int) -> int:
    if n % 2 == 0:
        return n // 2
    else:
        return 3 * n + 1


def count_primes(low: int, high: int) -> int:
    count = 0
    n = low
    while n < high:
        n += 1
        if n < 2:
            continue
        divisor = 2
        while True:
            if divisor**2 > n:
                count += 1
                break
            if not n % divisor:
                break
            divisor += 1
    return count


def halve_and_third(n: int, modulus: int) -> int:
    if n < 2 or modulus == 0:
        return n
    return (halve_and_third(n // 2, modulus) + halve_and_third(n // 3, modulus)) % modulus


def distance(x: int, y: int) -> int:
    scale = 3**2
    if x > y:
        y = gcd(x, y)
    return scale * ((-x) ** 2 + (-y) ** 2) % 1024
