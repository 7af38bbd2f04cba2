"""Print the solver's algebra as C:  generate_operators.py ORDER  or  generate_operators.py spline.

Expansions are Cartesian Taylor series (Dehnen 2002, J. Comput. Phys. 179, 27). With multi-indices m and n,
a source about its centre of mass c, a sink about z, R = c - z, and g(r) the softened 1/r:

    M_m = sum of mass (position - c)^m
    the field at z - y = sum of M_m / m! d^m g(R + y) = sum of L_n y^n

for |m| <= ORDER - 2 and |m| + |n| <= ORDER. The kernel enters only through g_k = (1/r d/dr)^k g. So that
floats neither overflow nor underflow, the operators work with pure numbers. With u an inverse distance,
s the source's radius and l the sink's:

    (x, y, z) = R u     g[k] = g_k / u^(2k+1)     M[m] = M_m / (mass s^|m|)     L[n] = L_n l^(|n|-1)

except that L[0] is L_0 itself. The mass and the dipole, which vanishes, are not stored.
"""

import sys
from collections.abc import Iterable
from fractions import Fraction
from itertools import product as combinations
from math import comb, factorial, prod

Index = tuple[int, ...]
Polynomial = dict[int, Fraction]  # power: coefficient

ZERO: Index = (0, 0, 0)
AXES: list[Index] = [(1, 0, 0), (0, 1, 0), (0, 0, 1)]


def indices(lowest: int, highest: int) -> list[Index]:
    return [
        (a, b, degree - a - b)
        for degree in range(lowest, highest + 1)
        for a in range(degree, -1, -1)
        for b in range(degree - a, -1, -1)
    ]


def plus(n: Index, m: Index, times: int = 1) -> Index:
    return tuple(a + times * b for a, b in zip(n, m, strict=True))


def minus(n: Index, m: Index) -> Index:
    return plus(n, m, -1)


def factorials(n: Index) -> int:
    return prod(map(factorial, n))


def label(n: Index) -> str:
    return "".join(map(str, n))


def product(*factors: str) -> str:
    return " * ".join(factor for factor in factors if factor != "1") or "1"


def total(terms: Iterable[str]) -> str:
    return " + ".join(term for term in terms if term != "0") or "0"


def literal(value: Fraction | int) -> str:
    return "1" if value == 1 else f"{float(value)!r}F"


class Function:
    """Straight-line code in which each named value is computed once, when first needed."""

    def __init__(self, signature: str, kind: str = "vfloat") -> None:
        self.signature, self.kind = signature, kind
        self.lines: list[str] = []
        self.names: set[str] = set()
        self.anonymous: dict[str, str] = {}

    def value(self, name: str, expression: str) -> str:
        if name not in self.names:
            self.names.add(name)
            self.lines.append(f"const {self.kind} {name} = {expression};")
        return name

    def power(self, base: str, exponent: int) -> str:
        if exponent < 2:
            return base if exponent else "1"
        return self.value(f"{base}_{exponent}", product(self.power(base, exponent - 1), base))

    def monomial(self, n: Index) -> str:
        """(x, y, z)^n"""
        if sum(n) < 2:
            return "xyz"[n.index(1)] if sum(n) else "1"
        axis = min((k for k in range(3) if n[k]), key=lambda k: n[k])
        return self.value(f"w{label(n)}", product(self.monomial(minus(n, AXES[axis])), "xyz"[axis]))

    def fresh(self, expression: str) -> str:
        """Names a value that needs no particular name."""
        if " " not in expression:
            return expression
        return self.value(self.anonymous.setdefault(expression, f"t{len(self.anonymous)}"), expression)

    def __str__(self) -> str:
        return (
            f"ALWAYS_INLINE void {self.signature}\n{{\n" + "".join(f"    {x}\n" for x in self.lines) + "}\n"
        )


class Operators:
    """A source's field is a sum of parts g[degree - traces] p(R), where the polynomial p comes from the
    moments of one degree, traced so many times."""

    def __init__(self, order: int) -> None:
        self.order = order
        self.locals = indices(0, order)
        self.moments = indices(2, order - 2)
        self.parts = [(degree, t) for degree in range(2, order - 1) for t in range(degree // 2 + 1)]
        self.sums = [(t, n) for t in range(order // 2 + 1) for n in indices(0, order - 2 * t)]
        self.coefficients: list[str] = []  # of M2P, in terms of the moments

    def moment(self, m: Index, array: str = "M") -> str:
        return f"{array}[{self.moments.index(m)}]" if sum(m) else "1"

    def traced(self, n: Index, traces: int, factor: Fraction = Fraction(1)) -> str:
        """2^traces d^n p, where |n| is the degree of p."""
        return total(
            product(literal(factor / factorials(t)), self.moment(plus(n, t, 2)))
            for t in indices(traces, traces)
        )

    def p2m(self) -> Function:
        f = Function("p2m(vfloat x, vfloat y, vfloat z, vfloat share, vfloat *restrict M)")
        for m in self.moments:
            f.lines.append(f"{self.moment(m)} += share * {f.monomial(m)};")
        return f

    def m2m(self) -> Function:
        f = Function(
            "m2m(float x, float y, float z, float share, float size, const float *restrict child, "
            "float *restrict M)",
            "float",
        )
        for m in self.moments:
            terms = [f.monomial(m)]
            for k in (k for k in self.moments if min(minus(m, k)) >= 0):
                scaled = f.value(f"m{label(k)}", product(self.moment(k, "child"), f.power("size", sum(k))))
                shift = f.fresh(product(literal(prod(map(comb, m, k))), f.monomial(minus(m, k))))
                terms.append(product(scaled, shift) if k != m else scaled)
            f.lines.append(f"{self.moment(m)} += share * ({total(terms)});")
        return f

    def slope(self, f: Function, degree: int, traces: int, n: Index) -> str:
        """2^traces (degree of p - |n|)! d^n p at R, by Euler's theorem on homogeneous functions."""
        if sum(n) == degree - 2 * traces:
            return f.fresh(self.traced(n, traces))
        return f.fresh(
            total(product("xyz"[k], self.slope(f, degree, traces, plus(n, AXES[k]))) for k in range(3))
        )

    def has_moments(self, rank: int) -> bool:
        return rank + 2 <= self.order and bool(self.moments)

    def to_sums(self, name: str, parts: list[tuple[int, int]]) -> Function:
        """g_k(R + y) is the sum of g_(k+j+t) (R.y)^j / j! (y.y / 2)^t / t!. The factor in y.y is the same for
        every source, so S collects what multiplies each of its powers, and sums_to_local applies it once.

        `potential` is mass u, `force` is mass u^2, `source` is s u and `sink` is l u."""
        source = "vfloat source, const vfloat *restrict M, " if name == "m2l" else ""
        f = Function(
            f"{name}(vfloat x, vfloat y, vfloat z, const vfloat *g, vfloat potential, vfloat force, "
            f"vfloat sink, {source}vfloat *restrict S)"
        )

        def scale(rank: int, degree: int) -> str:
            if degree:
                return f.fresh(product(scale(rank, 0), f.power("source", degree)))
            return f.fresh(product(scale(rank - 1, 0), "sink")) if rank > 1 else ["potential", "force"][rank]

        def weight(rank: int, degree: int, k: int, factor: Fraction) -> str:
            return f.fresh(f"({product(literal(factor), f'g[{k}]')}) * {scale(rank, degree)}")

        def monopole(t: int, n: Index) -> str:
            rank, axis = sum(n) + 2 * t, n.index(max(n))
            factor = Fraction(1, factorials(n) if self.has_moments(rank) else 1)
            head = plus(ZERO, AXES[axis], 2 if sum(n) >= 4 else min(sum(n), 1))
            weighted = product(weight(rank, 0, sum(n) + t, factor), f.monomial(head))
            return weighted if head == n else product(f.fresh(weighted), f.monomial(minus(n, head)))

        def horner_in_y(t: int, highest: int, n: Index) -> str:
            rank, j = highest + 2 * t, highest - sum(n)
            terms = [weight(rank, 0, j + t, Fraction(1, factorial(j)))] if n == ZERO else []
            for k in (k for k in range(3) if n[k]):
                terms.append(product("xyz"[k], f.fresh(horner_in_y(t, highest, minus(n, AXES[k])))))
            for degree, traces in parts:
                left = degree - 2 * traces - sum(n)
                if left >= 0 and rank + degree <= self.order:
                    factor = Fraction(1, factorial(j) * factorials(n) * factorial(left) * 2**traces)
                    strength = weight(rank, degree, degree - traces + j + t, factor)
                    terms.append(product(strength, self.slope(f, degree, traces, n)))
            return total(terms)

        for i, (t, n) in sorted(enumerate(self.sums), key=lambda item: sum(item[1][1]) + 2 * item[1][0]):
            with_moments = parts and self.has_moments(sum(n) + 2 * t)
            f.lines.append(
                f"S[{i}] = S[{i}] + {horner_in_y(t, sum(n), n) if with_moments else monopole(t, n)};"
            )
        return f

    def sums_to_local(self) -> Function:
        f = Function("sums_to_local(const vfloat *restrict S, vfloat *restrict L)")
        for i, k in enumerate(self.locals):
            terms = []
            for t in (t for t in indices(0, sum(k) // 2) if min(plus(k, t, -2)) >= 0):
                n = plus(k, t, -2)
                divisor = 2 ** sum(t) * factorials(t) * (1 if self.has_moments(sum(k)) else factorials(n))
                terms.append(product(literal(Fraction(1, divisor)), f"S[{self.sums.index((sum(t), n))}]"))
            f.lines.append(f"L[{i}] = {total(terms)};")
        return f

    def shifted(self, f: Function, array: str, highest: int) -> dict[Index, str]:
        """The coefficients about (x, y, z) up to that degree, by Horner's rule along each axis in turn.
        The first leaves out L[0]."""
        terms = {n: f"{array}[{i}]" if i else "0" for i, n in enumerate(self.locals)}
        for axis, finished in combinations(range(3), range(highest + 1)):
            for n in reversed(self.locals):
                above = plus(n, AXES[axis])
                if n[axis] >= finished and sum(n[:axis]) + finished <= highest and above in terms:
                    terms[n] = f.fresh(total([terms[n], product("xyz"[axis], terms[above])]))
        return terms

    def l2l(self) -> Function:
        f = Function(
            "l2l(float x, float y, float z, float radius, float size, const float *restrict parent, "
            "float *restrict L)",
            "float",
        )
        terms = self.shifted(f, "parent", self.order)
        f.lines.append(f"L[0] = parent[0] + radius * {terms[ZERO]};")
        for i, n in list(enumerate(self.locals))[1:]:
            f.lines.append(f"L[{i}] = {product(f.power('size', sum(n) - 1), terms[n])};")
        return f

    def l2p(self) -> Function:
        f = Function(
            "l2p(vfloat x, vfloat y, vfloat z, float radius, const float *L, vfloat *restrict field)"
        )
        terms = self.shifted(f, "L", 1)
        for k, axis in enumerate(AXES):
            f.lines.append(f"field[{k}] = (vfloat){{0}} - {terms[axis]};")
        f.lines.append(f"field[3] = L[0] + radius * {terms[ZERO]};")
        return f

    def coefficient(self, traces: int, n: Index) -> str:
        expression = self.traced(n, traces)
        if expression not in self.coefficients:
            self.coefficients.append(expression)
        return f"C[{self.coefficients.index(expression)}]"

    def m2p(self, name: str, highest: int) -> Function:
        """From the moments and their traces. The gradient of each polynomial gives the force and, by Euler's
        theorem, its own value."""
        f = Function(
            f"{name}(vfloat x, vfloat y, vfloat z, const vfloat *g, vfloat potential, vfloat force, "
            "vfloat source, const vfloat *restrict C, vfloat *restrict field)"
        )
        values, radial = ["g[0]"], ["g[1]"]
        gradient: list[list[str]] = [[], [], []]

        def weight(degree: int, k: int, divisor: int) -> str:
            return f.fresh(
                f"({product(literal(Fraction(1, divisor)), f'g[{k}]')}) * {f.power('source', degree)}"
            )

        def multinomial(n: Index) -> str:
            """Its term in (x + y + z)^|n|."""
            count = factorial(sum(n)) // factorials(n)
            if count == 1:
                return f.monomial(n)
            axis = next(k for k in range(3) if n[k])
            return f.fresh(
                product(f.fresh(product(literal(count), "xyz"[axis])), f.monomial(minus(n, AXES[axis])))
            )

        for degree, traces in (part for part in self.parts if part[0] <= highest):
            own = degree - 2 * traces
            along = []
            for k in range(3 if own else 0):
                slope = f.fresh(
                    total(
                        product(self.coefficient(traces, plus(n, AXES[k])), multinomial(n))
                        for n in indices(own - 1, own - 1)
                    )
                )
                gradient[k].append(
                    product(weight(degree, degree - traces, factorial(own - 1) << traces), slope)
                )
                along.append(product("xyz"[k], slope))
            value = f.fresh(total(along)) if own else self.coefficient(traces, ZERO)
            values.append(product(weight(degree, degree - traces, factorial(own) << traces), value))
            radial.append(product(weight(degree, degree - traces + 1, factorial(own) << traces), value))
        f.value("radial", total(radial))
        for k in range(3):
            f.lines.append(f"field[{k}] -= force * ({total([product('radial', 'xyz'[k]), *gradient[k]])});")
        f.lines.append(f"field[3] += potential * ({total(values)});")
        return f

    def __str__(self) -> str:
        functions = [self.p2m(), self.m2m(), self.to_sums("m2l", self.parts), self.to_sums("p2l", [])]
        functions += [self.sums_to_local(), self.l2l(), self.l2p()]
        functions.append(self.m2p("m2p_quadrupole", 2))
        quadrupole_terms = len(self.coefficients)
        functions.append(self.m2p("m2p", self.order))
        prepare = Function("m2p_prepare(const vfloat *restrict M, vfloat *restrict C)")
        prepare.lines = [f"C[{i}] = {expression};" for i, expression in enumerate(self.coefficients)]
        return "\n".join(
            [
                '#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored "-Wunused-parameter"',
                f"#define FOR_ORDER(name) FOR_ISA(name##_{self.order})",
                f"enum {{ ORDER = {self.order}, LOCAL_TERMS = {len(self.locals)}, "
                f"SUM_TERMS = {len(self.sums)}, MOMENT_TERMS = {len(self.moments)}, "
                f"QUADRUPOLE_TERMS = {quadrupole_terms}, M2P_TERMS = {len(self.coefficients)} }};\n",
                *map(str, [*functions, prepare]),
                "#pragma GCC diagnostic pop",
            ]
        )


def horner(polynomial: Polynomial, variable: str) -> str:
    powers = sorted(power for power, coefficient in polynomial.items() if coefficient)
    text = ""
    for power, above in reversed(list(zip(powers, powers[1:] + powers[-1:], strict=True))):
        constant = f"(T){polynomial[power].numerator} / {polynomial[power].denominator}"
        text = f"({constant} + {product(*[variable] * (above - power), text)})" if text else f"({constant})"
    return product(text, *[variable if powers[0] > 0 else "inverse"] * abs(powers[0]))


def spline(highest: int = 7) -> str:
    """g[k] of the cubic spline of reach h (Monaghan & Lattanzio 1985), for any arithmetic type T.
    Within h / 2: u = 2 / h, s = r u and inverse = 1 / s. From there to h: u = 1 / r and t = 1 - r / h."""
    inner: Polynomial = {0: Fraction(7, 5), 2: Fraction(-2, 3), 4: Fraction(3, 10), 5: Fraction(-1, 10)}
    outer: Polynomial = {0: Fraction(1), 5: Fraction(-16, 5), 6: Fraction(32, 15)}
    lines = ["#pragma once"]
    for k in range(highest + 1):
        lines.append(f"#define SPLINE_INNER_{k}(T, s, inverse) ({horner(inner, '(s)')})")
        lines.append(f"#define SPLINE_OUTER_{k}(T, t) ({horner(outer, '(t)')})")
        inner = {power - 2: power * c for power, c in inner.items() if power}
        outer = {
            power: (power - 2 * k - 1) * outer.get(power, Fraction())
            - (power + 1) * outer.get(power + 1, Fraction())
            for power in range(7)
        }
    return "\n".join(lines)


if __name__ == "__main__":
    print("/* Written by generate_operators.py. */")
    print(spline() if sys.argv[1] == "spline" else Operators(int(sys.argv[1])))
