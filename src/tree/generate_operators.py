"""Print the solver's algebra as C:  generate_operators.py ORDER  or  generate_operators.py spline.

Expansions are Cartesian Taylor series (Dehnen 2002, J. Comput. Phys. 179, 27). With multi-indices n and m,
a source about its centre of mass c, a sink about z, and g(r) the softened 1/r:

    M_m = sum of mass (y - c)^m / m!          L_n = sum over m of M_m D_(n+m),  |n| + |m| <= ORDER
    D_n = d^n g at R = c - z                  sum of mass g(x - y) = sum of L_n (z - x)^n / n!

The operators know the kernel only through g_k = (1/r d/dr)^k g. So that floats neither overflow nor
underflow, they work with pure numbers. With u an inverse distance, s the source's radius and l the sink's:

    (x, y, z) = R u     g[k] = g_k / u^(2k+1)     M[m] = M_m / (mass s^|m|)     L[n] = L_n l^(|n|-1)

except that L[0] is L_0 itself. The mass and the dipole, which vanishes, are not stored.
"""

import sys
from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from math import factorial, prod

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
    return tuple(a + times * b for a, b in zip(n, m))


def minus(n: Index, m: Index) -> Index:
    return plus(n, m, -1)


def label(n: Index) -> str:
    return "".join(map(str, n))


def product(*factors: str) -> str:
    return " * ".join(factor for factor in factors if factor != "1") or "1"


def total(terms: Iterable[str]) -> str:
    return " + ".join(terms) or "0"


def literal(value: Fraction | int) -> str:
    return "1" if value == 1 else f"{float(value)!r}F"


class Function:
    """Straight-line code in which each named value is computed once, when first needed."""

    def __init__(self, signature: str, kind: str = "vfloat") -> None:
        self.signature, self.kind = signature, kind
        self.lines: list[str] = []
        self.names: set[str] = set()

    def value(self, name: str, expression: str) -> str:
        if name not in self.names:
            self.names.add(name)
            self.lines.append(f"const {self.kind} {name} = {expression};")
        return name

    def power(self, base: str, exponent: int) -> str:
        if exponent < 2:
            return base if exponent else "1"
        return self.value(f"{base}_{exponent}", product(self.power(base, exponent - 1), base))

    def monomial(self, n: Index, over_factorial: bool = True) -> str:
        """(x, y, z)^n, divided by n! unless told otherwise."""
        if sum(n) < 2:
            return "xyz"[n.index(1)] if sum(n) else "1"
        axis = min((k for k in range(3) if n[k]), key=lambda k: n[k])
        factor = "xyz"[axis]
        if over_factorial and n[axis] > 1:
            factor = self.value(f"{factor}_over_{n[axis]}", product(factor, literal(Fraction(1, n[axis]))))
        return self.value(f"w{label(n)}", product(self.monomial(minus(n, AXES[axis]), over_factorial), factor))

    def derivative(self, n: Index, k: int = 0) -> str:
        """d^n g_k, by the recurrence of McMurchie & Davidson (1978)."""
        if n == ZERO:
            return f"g[{k}]"
        axis = min((j for j in range(3) if n[j]), key=lambda j: n[j])
        lower = minus(n, AXES[axis])
        terms = [product("xyz"[axis], self.derivative(lower, k + 1))]
        if lower[axis]:
            terms.append(product(literal(lower[axis]), self.derivative(minus(lower, AXES[axis]), k + 1)))
        return self.value(f"d{k}_{label(n)}", total(terms))

    def __str__(self) -> str:
        return f"ALWAYS_INLINE void {self.signature}\n{{\n" + "".join(f"    {x}\n" for x in self.lines) + "}\n"


class Operators:
    def __init__(self, order: int) -> None:
        self.order = order
        self.locals = indices(0, order)
        self.moments = indices(2, min(order - 1, int(__import__('os').environ.get('Q', 9))))
        self.coefficients: list[str] = []  # of M2P, in terms of the moments

    def moment(self, m: Index, array: str = "M") -> str:
        return f"{array}[{self.moments.index(m)}]" if sum(m) else "1"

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
                terms.append(product(scaled, f.monomial(minus(m, k))))
            f.lines.append(f"{self.moment(m)} += share * ({total(terms)});")
        return f

    def to_local(self, name: str, moments: list[Index]) -> Function:
        """`potential` is mass u, `force` is mass u^2, `source` is s u and `sink` is l u."""
        source = "vfloat source, const vfloat *restrict M, " if name == "m2l" else ""
        f = Function(
            f"{name}(vfloat x, vfloat y, vfloat z, const vfloat *g, vfloat potential, vfloat force, "
            f"vfloat sink, {source}vfloat *restrict L)"
        )
        weights = ["potential", "force"]
        for degree in range(2, self.order + 1):
            weights.append(f.value(f"weight{degree}", product(weights[-1], "sink")))
        for i, n in reversed(list(enumerate(self.locals))):
            terms = [f.derivative(n)]
            for m in (m for m in moments if sum(n) + sum(m) <= self.order):
                scaled = f.value(f"m{label(m)}", product(self.moment(m), f.power("source", sum(m))))
                terms.append(product(scaled, f.derivative(plus(n, m))))
            f.lines.append(f"L[{i}] += {weights[sum(n)]} * ({total(terms)});")
        return f

    def series(self, f: Function, n: Index, array: str) -> str:
        """Coefficient n of the local expansion about (x, y, z); for the potential, less L[0] and over l."""
        return total(
            product(f"{array}[{i}]", f.monomial(minus(k, n)))
            for i, k in enumerate(self.locals)
            if i and min(minus(k, n)) >= 0
        )

    def l2l(self) -> Function:
        f = Function(
            "l2l(float x, float y, float z, float radius, float size, const float *restrict parent, "
            "float *restrict L)",
            "float",
        )
        f.lines.append(f"L[0] = parent[0] + radius * ({self.series(f, ZERO, 'parent')});")
        for i, n in list(enumerate(self.locals))[1:]:
            shifted = f"({self.series(f, n, 'parent')})"
            f.lines.append(f"L[{i}] = {product(f.power('size', sum(n) - 1), shifted)};")
        return f

    def l2p(self) -> Function:
        f = Function("l2p(vfloat x, vfloat y, vfloat z, float radius, const float *L, vfloat *restrict field)")
        for k, axis in enumerate(AXES):
            f.lines.append(f"field[{k}] = (vfloat){{0}} - ({self.series(f, axis, 'L')});")
        f.lines.append(f"field[3] = L[0] + radius * ({self.series(f, ZERO, 'L')});")
        return f

    def coefficient(self, terms: list[tuple[int, Index]], times: int = 1) -> str:
        expression = total(product(literal(weight * times), self.moment(m)) for weight, m in terms)
        if expression not in self.coefficients:
            self.coefficients.append(expression)
        return f"C[{self.coefficients.index(expression)}]"

    def m2p(self) -> Function:
        """The moments of one degree, traced t times, form a polynomial in (x, y, z) that multiplies
        g[degree - t]. Its gradient gives the force and, by Euler's theorem, its own value."""
        polynomials: dict[tuple[int, int], dict[Index, list[tuple[int, Index]]]] = defaultdict(dict)
        for m in self.moments:
            for t in indices(0, sum(m) // 2):
                e = plus(m, t, -2)
                if min(e) >= 0:
                    weight = prod(
                        factorial(m[k]) // (factorial(t[k]) * factorial(e[k]) * 2 ** t[k]) for k in range(3)
                    )
                    polynomials[sum(m), sum(t)].setdefault(e, []).append((weight, m))
        f = Function(
            "m2p(vfloat x, vfloat y, vfloat z, const vfloat *g, vfloat potential, vfloat force, vfloat source, "
            "const vfloat *restrict C, vfloat *restrict field)"
        )
        values, radial = ["g[0]"], ["g[1]"]
        gradient: list[list[str]] = [[], [], []]
        for (degree, traces), polynomial in polynomials.items():
            weight_of = [
                f.value(f"g{k}_{degree}", product(f"g[{k}]", f.power("source", degree)))
                for k in (degree - traces, degree - traces + 1)
            ]
            if degree == 2 * traces:
                value = self.coefficient(polynomial[ZERO])
            else:
                along = []
                for k, axis in enumerate(AXES):
                    terms = [
                        product(self.coefficient(c, e[k]), f.monomial(minus(e, axis), over_factorial=False))
                        for e, c in polynomial.items()
                        if e[k]
                    ]
                    slope = f.value(f"slope{degree}{traces}{'xyz'[k]}", total(terms))
                    gradient[k].append(product(weight_of[0], slope))
                    along.append(product("xyz"[k], slope))
                euler = product(f"({total(along)})", literal(Fraction(1, degree - 2 * traces)))
                value = f.value(f"value{degree}{traces}", euler)
            values.append(product(weight_of[0], value))
            radial.append(product(weight_of[1], value))
        f.value("radial", total(radial))
        for k in range(3):
            f.lines.append(f"field[{k}] -= force * ({total([product('radial', 'xyz'[k]), *gradient[k]])});")
        f.lines.append(f"field[3] += potential * ({total(values)});")
        return f

    def __str__(self) -> str:
        functions = [self.p2m(), self.m2m(), self.to_local("m2l", self.moments), self.to_local("p2l", [])]
        functions += [self.l2l(), self.l2p(), self.m2p()]
        prepare = Function("m2p_prepare(const vfloat *restrict M, vfloat *restrict C)")
        prepare.lines = [f"C[{i}] = {expression};" for i, expression in enumerate(self.coefficients)]
        return "\n".join(
            [
                '#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored "-Wunused-parameter"',
                f"#define FOR_ORDER(name) FOR_ISA(name##_{self.order})",
                f"enum {{ ORDER = {self.order}, LOCAL_TERMS = {len(self.locals)}, "
                f"MOMENT_TERMS = {len(self.moments)}, M2P_TERMS = {len(self.coefficients)} }};\n",
                *map(str, [*functions, prepare]),
                "#pragma GCC diagnostic pop",
            ]
        )


def horner(polynomial: Polynomial, variable: str) -> str:
    powers = sorted(power for power, coefficient in polynomial.items() if coefficient)
    text = ""
    for power, above in reversed(list(zip(powers, powers[1:] + powers[-1:]))):
        constant = f"(T){polynomial[power].numerator} / {polynomial[power].denominator}"
        text = f"({constant} + {product(*[variable] * (above - power), text)})" if text else f"({constant})"
    return product(text, *[variable if powers[0] > 0 else "inverse"] * abs(powers[0]))


def spline(highest: int = 6) -> str:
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
