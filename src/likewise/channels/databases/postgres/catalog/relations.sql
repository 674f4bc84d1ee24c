-- The start of each other query: the user's schemas and relations, under the names that reports and ignores use.
-- A name is quoted only if it holds a dot or a quote. A partition belongs to the table at its `root`.
WITH schemas AS (
    SELECT *, CASE WHEN nspname = 'public' THEN '' WHEN nspname ~ '[."]' THEN quote_ident(nspname) || '.'
                   ELSE nspname || '.' END AS prefix
    FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'
), named AS (
    SELECT c.*, prefix || CASE WHEN relname ~ '[."]' THEN quote_ident(relname) ELSE relname::text END AS name
    FROM pg_class c JOIN schemas s ON s.oid = relnamespace
), relations AS (
    SELECT r.*, top.name AS root FROM named r JOIN named top ON top.oid = coalesce(pg_partition_root(r.oid), r.oid)
), fillers AS (  -- the sequences that fill a column of whole numbers
    SELECT uses.sequence, t.oid AS relation, t.root, attname
    FROM (
        SELECT objid AS sequence, refobjid AS relation, refobjsubid AS number FROM pg_depend
        WHERE classid = 'pg_class'::regclass AND refclassid = classid AND deptype = 'i'
        UNION
        SELECT refobjid, adrelid, adnum FROM pg_depend JOIN pg_attrdef d ON d.oid = objid
        WHERE classid = 'pg_attrdef'::regclass AND refclassid = 'pg_class'::regclass
          AND pg_get_expr(adbin, adrelid) ~ '^nextval\([^()]*\)$'
    ) uses
    JOIN pg_sequence ON seqrelid = uses.sequence
    JOIN relations t ON t.oid = uses.relation AND t.relkind IN ('r', 'p') AND NOT t.relispartition
    JOIN pg_attribute ON attrelid = t.oid AND attnum = number AND atttypid IN (20, 21, 23, 1700)
)
