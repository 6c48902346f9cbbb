select system, task
from {{ ref('runs') }}
where state = 'published'
group by all
having count(*) > 1
