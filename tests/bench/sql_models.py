"""A dbt-style project: layers of models, each of which joins and sums two of the layer before."""

import random
import shutil
from pathlib import Path

LAYERS, WIDTH = 10, 100
MEASURES = [f"m{number}" for number in range(12)]

MODEL = """with base as (
    select * from {left} where status <> 'void'
), totals as (
    select account_id, {sums} from {right} group by 1
)
select base.id, base.account_id, lower(base.email) as email,
    case when totals.m0 > 0 then base.status else 'idle' end as status,
    row_number() over (partition by base.account_id order by base.id) as place,
    {measures}
from base left join totals on totals.account_id = base.account_id
"""


def write_models(folder: Path) -> int:
    """The same files every time. Returns how many."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    chance = random.Random(1)
    for layer in range(LAYERS):
        for number in range(WIDTH):
            if layer:
                left, right = (f"layer{layer - 1}_{other}" for other in chance.sample(range(WIDTH), 2))
                text = MODEL.format(left=left, right=right,
                                    sums=", ".join(f"sum({name}) as {name}" for name in MEASURES),
                                    measures=", ".join(f"base.{name} + totals.{name} as {name}" for name in MEASURES))
            else:
                text = f"select id, account_id, email, status, {', '.join(MEASURES)} from raw.source{number}\n"
            (folder / f"layer{layer}_{number}.sql").write_text(text)
    return LAYERS * WIDTH
