"""Add items' names and groups, and results' values, changes, highlights and weights.

A rule's measures are no longer stored: the view works them out from its counts.
"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
COUNTS = ("count", "antecedent_count", "consequent_count")
SPELLED = {
    "sqlite": """(SELECT json_group_array({1}) FROM json_each(r.{0}) AS e
        CROSS JOIN items AS i ON i.dataset_id = j.dataset_id AND i.id = e.value)""",
    "postgresql": """ARRAY(SELECT (SELECT {1} FROM items AS i
        WHERE i.dataset_id = j.dataset_id AND i.id = CAST(e AS INTEGER))
        FROM unnest(string_to_array(btrim(r.{0}, '[]'), ',')) AS e)""",
}
SIZE = {
    "sqlite": "json_array_length(r.items)",
    "postgresql": "cardinality(string_to_array(r.items, ','))",
}
INFINITY = {"sqlite": "9e999", "postgresql": "CAST('Infinity' AS DOUBLE PRECISION)"}
A, X, Y = (f"CAST(r.{name} AS BIGINT)" for name in COUNTS)
N = "j.transaction_count"
EXCESS, X_NOT_Y, EITHER = f"({A} * {N} - {X} * {Y})", f"{X} * ({N} - {Y})", f"{X} + {Y} - {A}"
# The measures that the view works out, as a numerator and a denominator.
FRACTIONS = {
    "support": (A, N),
    "confidence": (A, X),
    "lift": (f"{A} * {N}", f"{X} * {Y}"),
    "leverage": (EXCESS, f"{N} * {N}"),
    "conviction": (X_NOT_Y, f"{N} * ({X} - {A})"),
    "zhang": (EXCESS, f"CASE WHEN {EXCESS} > 0 THEN {A} * ({N} - {X}) ELSE {X} * ({Y} - {A}) END"),
    "jaccard": (A, EITHER),
    "cosine": None,  # It is stored, because SQLite may have no square root.
    "kulczynski": (f"{A} * ({X} + {Y})", f"2 * {X} * {Y}"),
    "certainty": (EXCESS, f"CASE WHEN {EXCESS} >= 0 THEN {X_NOT_Y} ELSE {X} * {Y} END"),
    "imbalance": (f"abs({X} - {Y})", EITHER),
    "chi_squared": (
        f"CAST({EXCESS} AS DOUBLE PRECISION) * {EXCESS} * {N}",
        f"CAST({X} * {Y} AS DOUBLE PRECISION) * (({N} - {X}) * ({N} - {Y}))",
    ),
}


def ratio(count: str, among: str) -> str:
    return f"CAST({count} AS DOUBLE PRECISION) / {among}"


def measure(name: str, dialect: str) -> str:
    if (fraction := FRACTIONS[name]) is None:
        return f"r.{name}"
    formula = ratio(fraction[0], f"NULLIF({fraction[1]}, 0)")
    if name == "conviction":
        formula = f"CASE WHEN {A} = {X} AND {Y} < {N} THEN {INFINITY[dialect]} ELSE {formula} END"
    return f"{formula} AS {name}"


def drop_stored_measures() -> None:
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    # SQLite copies the table, and would refuse to while a view lacks it.
    if is_sqlite:
        op.execute("PRAGMA legacy_alter_table=ON")
    with op.batch_alter_table("rule_rows") as table:
        for name in filter(FRACTIONS.get, FRACTIONS):
            table.drop_column(name)
    if is_sqlite:
        op.execute("PRAGMA legacy_alter_table=OFF")


def create_views() -> None:
    dialect = op.get_bind().dialect.name

    def labels(column: str) -> str:
        return f"{SPELLED[dialect].format(column, 'i.label')} AS {column}"

    def names(column: str, name: str) -> str:
        spelled = SPELLED[dialect].format(column, "coalesce(i.name, i.label)")
        return f"CASE WHEN j.has_names THEN {spelled} END AS {name}"

    def view(name: str, table: str, *columns: str) -> None:
        if dialect == "sqlite":
            op.execute(f"DROP VIEW IF EXISTS {name}")
        # Replacing keeps PostgreSQL's grants on a view, and the views that users built on it.
        op.execute(f"""CREATE {"" if dialect == "sqlite" else "OR REPLACE "}VIEW {name} AS
            SELECT j.id AS job_id, r.id - j.result_id * 4294967296 + 1 AS position,
                {", ".join(columns)}
            FROM jobs AS j JOIN {table} AS r
                ON r.id >= j.result_id * 4294967296 AND r.id < (j.result_id + 1) * 4294967296""")

    def measured(side: str, *wanted: str) -> list[str]:
        count, among = f"r.{side}count", f"j.{side}transaction_count"
        confidence = ratio(count, f"r.{side}antecedent_count")
        formulas = {
            "support": ratio(count, among),
            "confidence": confidence,
            "lift": f"{confidence} * {among} / r.{side}consequent_count",
        }
        return [count, *(f"{formulas[name]} AS {side}{name}" for name in wanted)]

    items = [labels("items"), f"{SIZE[dialect]} AS size", *measured("", "support")]
    sides = [labels(side) for side in ("antecedent", "consequent")]
    side_names = [names(side, f"{side}_names") for side in ("antecedent", "consequent")]
    money, every = "r.value, r.basket_value", ("support", "confidence", "lift")
    view("itemsets", "itemset_rows", *items, money, names("items", "names"))
    view(
        "rules",
        "rule_rows",
        *sides,
        *(f"r.{name}" for name in COUNTS),
        *(measure(name, dialect) for name in FRACTIONS),
        "r.p_value, r.improvement",
        money,
        *side_names,
        "r.weight",
    )
    view(
        "changes",
        "change_rows",
        *items,
        *measured("baseline_", "support"),
        "r.p_value",
        names("items", "names"),
    )
    both = [*measured("", *every), *measured("baseline_", *every)]
    view("rule_changes", "rule_change_rows", *sides, *both, "r.p_value", *side_names)


def create_rows(name: str, lists: tuple[str, ...], counts: tuple[str, ...]) -> None:
    op.create_table(
        name,
        sa.Column("id", SERIAL, autoincrement=False, nullable=False),
        *(sa.Column(one, sa.Text(), nullable=False) for one in lists),
        *(
            sa.Column(side + one, sa.Integer(), nullable=False)
            for side in ("", "baseline_")
            for one in counts
        ),
        sa.Column("p_value", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )


def upgrade() -> None:
    op.add_column(
        "datasets", sa.Column("levels", sa.JSON(), nullable=False, server_default='["item"]')
    )
    for name in ("name", "lower_name", "level", "group_ids"):
        op.add_column("items", sa.Column(name, sa.Text()))
    op.add_column(
        "jobs", sa.Column("has_names", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("jobs", sa.Column("baseline_transaction_count", sa.BigInteger()))
    for name in ("comparison", "evaluation", "bestsellers"):
        op.add_column("jobs", sa.Column(name, sa.JSON()))
    op.add_column("rule_rows", sa.Column("weight", sa.Double()))
    op.create_table(
        "highlight_picks",
        sa.Column("job_id", sa.String(), nullable=False),
        sa.Column("sort", sa.String(), nullable=False),
        sa.Column("picks", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id", "sort"),
    )
    for table in ("itemset_rows", "rule_rows"):
        for name in ("value", "basket_value"):
            op.add_column(table, sa.Column(name, sa.Double()))
    create_rows("change_rows", ("items",), COUNTS[:1])
    create_rows("rule_change_rows", ("antecedent", "consequent"), COUNTS)
    create_views()
    drop_stored_measures()
