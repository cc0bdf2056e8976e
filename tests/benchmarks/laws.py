"""Laws from many fields, written to develop the search on. Prints them in the format of the Feynman laws.

python tests/benchmarks/laws.py > laws.json
"""

import json

# Name: formula, the target's unit, and for each column its range and unit.
LAWS = {
    "arrhenius": ("A*exp(-E/(8.314*T))", "1/s", "A 1 9 1/s; E 2000 9000 J/mol; T 280 600 K"),
    "michaelis_menten": ("V*S/(K + S)", "mol/s", "V 1 5 mol/s; S 0.1 10 mol/L; K 0.5 4 mol/L"),
    "competitive_inhibition": ("V*S/(K*(1 + I/J) + S)", "mol/s", "V 1 5 mol/s; S 1 9 M; K 1 4 M; I 1 5 M; J 1 3 M"),
    "substrate_inhibition": ("u*S/(K + S + S**2/J)", "1/s", "u 1 3 1/s; S 0.5 9 M; K 1 3 M; J 2 6 M"),
    "hill": ("L**2.7/(K**2.7 + L**2.7)", "1", "L 0.5 8 M; K 1 4 M"),
    "langmuir_two_gases": ("a*p/(1 + a*p + b*q)", "1", "a 0.5 2 1/Pa; p 0.5 4 Pa; b 0.5 2 1/Pa; q 0.5 4 Pa"),
    "nernst": ("E - 0.0257/z*log(r/o)", "V", "E 0.1 0.4 V; z 1 3 1; r 0.1 5 M; o 0.1 5 M"),
    "van_der_waals": ("R*T/(v - b) - a/v**2", "Pa", "R 1 2 J/K; T 2 5 K; v 2 5 m**3; b 0.2 1 m**3; a 1 5 J*m**3"),
    "antoine": ("exp(16.3 - 3816/(T - 46))", "Pa", "T 290 440 K"),
    "second_order_decay": ("c/(1 + k*c*t)", "M", "c 1 4 M; k 0.2 1 1/M/s; t 0.1 5 s"),
    "debye_huckel": ("-0.509*z**2*sqrt(I)/(1 + 1.5*sqrt(I))", "1", "z 1 3 1; I 0.01 1 1"),
    "lennard_jones": ("4*e*((s/r)**12 - (s/r)**6)", "J", "e 1 3 J; s 0.9 1.1 m; r 1 2 m"),
    "morse": ("D*(1 - exp(-a*x))**2", "J", "D 1 5 J; a 0.5 2 1/m; x 0.1 2 m"),
    "logistic_growth": ("K/(1 + 9*exp(-r*t))", "kg", "K 5 20 kg; r 0.3 1 1/s; t 0.1 8 s"),
    "gompertz": ("K*exp(-b*exp(-c*t))", "kg", "K 1 5 kg; b 1 4 1; c 0.2 1 1/s; t 0.1 5 s"),
    "von_bertalanffy": ("W*(1 - exp(-k*t))**3", "kg", "W 1 9 kg; k 0.2 0.8 1/year; t 0.5 8 year"),
    "ricker": ("N*exp(r*(1 - N/K))", "kg", "N 1 9 kg; r 0.5 2 1; K 4 9 kg"),
    "allometry": ("0.0072*W**0.425*H**0.725", "m**2", "W 10 120 kg; H 80 200 cm"),
    "two_exponentials": ("D*(exp(-a*t) - exp(-b*t))", "M", "D 1 5 M; a 0.1 0.4 1/s; b 1 2 1/s; t 0.2 6 s"),
    "newton_cooling": ("a + (b - a)*exp(-k*t)", "K", "a 10 25 K; b 50 95 K; k 0.1 0.5 1/s; t 0.1 8 s"),
    "capacitor": ("V*(1 - exp(-t/(R*C)))", "V", "V 1 9 V; t 0.2 5 s; R 1 3 ohm; C 0.5 2 F"),
    "impedance": ("sqrt(R**2 + (w*L - 1/(w*C))**2)", "ohm", "R 1 4 ohm; w 0.5 3 1/s; L 0.5 2 H; C 0.3 1 F"),
    "phase_angle": ("arctan(w*L/R)", "1", "w 0.5 4 1/s; L 0.5 2 H; R 1 4 ohm"),
    "diode": ("I*(exp(V/(n*U)) - 1)", "A", "I 1 3 A; V 0.1 2 V; n 1 2 1; U 0.5 1 V"),
    "damped_wave": ("A*exp(-g*t)*cos(w*t)", "m", "A 1 3 m; g 0.1 0.5 1/s; w 1 3 1/s; t 0 5 s"),
    "pipe_conduction": ("2*pi*k*L*T/log(b/a)", "W", "k 1 4 W/m/K; L 1 4 m; T 5 30 K; a 1 2 m; b 3 6 m"),
    "series_resistance": ("1/(1/h + d/k + 1/g)", "W/K", "h 1 5 W/K; d 1 3 m; k 1 5 W*m/K; g 1 5 W/K"),
    "dittus_boelter": ("0.023*Re**0.8*Pr**0.4", "1", "Re 10000 100000 1; Pr 0.7 50 1"),
    "ergun": ("150*u*(1 - e)**2/e**3 + 1.75*u**2*(1 - e)/e**3", "1", "u 10 100 1; e 0.3 0.7 1"),
    "projectile": ("v**2*sin(2*a)/9.81", "m", "v 5 30 m/s; a 0.1 1.4 rad"),
    "rocket": ("u*log(1 + f/m) - g*t", "m/s", "u 5 9 m/s; f 2 9 kg; m 1 3 kg; g 1 2 m/s**2; t 1 3 s"),
    "mixture": ("(m*a + n*b)/(m + n)", "K", "m 1 5 kg; n 1 5 kg; a 1 5 K; b 1 5 K"),
    "von_mises": ("sqrt(a**2 - a*b + b**2 + 3*t**2)", "Pa", "a -5 5 Pa; b -5 5 Pa; t -3 3 Pa"),
    "water_waves": ("sqrt(g*k*tanh(k*h))", "1/s", "g 5 12 m/s**2; k 0.1 2 1/m; h 0.3 3 m"),
    "plume": ("Q/(u*s**2)*exp(-y**2/(2*s**2))", "kg/m**3", "Q 1 5 kg/s; u 1 5 m/s; s 1 3 m; y -4 4 m"),
    "annuity": ("P*r/(1 - exp(-r*t))", "1/year", "P 1 9 1; r 0.02 0.2 1/year; t 5 30 year"),
}


def entry(name, formula, target_unit, columns):
    fields = [column.split() for column in columns.split("; ")]
    ranges = {column: [float(low), float(high)] for column, low, high, _ in fields}
    units = {column: unit for column, *_, unit in fields}
    return {"name": name, "formula": formula, "ranges": ranges, "units": units, "target_unit": target_unit}


if __name__ == "__main__":
    print(json.dumps([entry(name, *law) for name, law in LAWS.items()], indent=1))
