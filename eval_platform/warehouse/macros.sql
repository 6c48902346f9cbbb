-- Shipped inside the published file, for any DuckDB client.

create macro wilson(successes, n, z := 1.959963984540054) as case when n > 0 then {
    'ci_low': greatest(0, (successes + z * z / 2 - z * sqrt(successes * (1 - successes / n) + z * z / 4)) / (n + z * z)),
    'ci_high': least(1, (successes + z * z / 2 + z * sqrt(successes * (1 - successes / n) + z * z / 4)) / (n + z * z))
} end;
