select suite
from {{ ref('suite_weights') }}
group by suite
having abs(sum(weight) - 1) > 1e-9 or min(weight) <= 0
