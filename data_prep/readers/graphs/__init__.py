"""The layouts in which graphs are published. `graph_rows.parse_graph` reads a file with them.

- A table of edges names its ends and its relation, in any order. An end may have several columns,
  such as `subject_name` and `subject_type`. `edge_columns.py` lists the names.
- A table may name its ends by what they are, as in `疾病, 药物, 关系`. Exactly two columns
  must stand beside the relation, not counting an id, a source or a score.
- In a table of nodes, `symptom`, `complication`, `drug`, `treatment`, `checklist`, `department` and
  `part` list other entities. Other columns become facts.
- CPubMed-KG has `head_entity, relation, tail_entity`. There, `头痛@@症状` is a name and its
  kind.
- PrimeKG's relation is `display_relation`, and its kinds are `x_type` and `y_type`. It states each
  edge in both directions. Between two kinds, the edge that starts at the drug, exposure, disease or
  gene is kept, in that order.
- Neo4j's import files may have id spaces, typed properties, arrays split at `;`, and `:IGNORE`.
  Their edges need `:TYPE`.
- In medical.json, each list becomes edges under its own relation: `not_eat` is `忌吃`,
  and `common_drug` is `常用药物`. `category` and the other fields become facts.

A table is refused if its roles are unclear. That is so with a relation beside three possible ends,
with two ends and no relation, or with no header and relations that seem not to stand in the middle.
"""
