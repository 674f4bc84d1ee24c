-- Whatever holds rows: its name, the query that reads it, and its primary key's columns as JSON.
SELECT name,
       format('SELECT * FROM %s %s', CASE WHEN relkind = 'r' THEN 'ONLY' END, r.oid::regclass),
       (SELECT coalesce(json_agg(attname ORDER BY attnum), '[]') FROM pg_constraint
        JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey) WHERE conrelid = r.oid AND contype = 'p')
FROM relations r WHERE relkind IN ('r', 'p', 'm') AND relispopulated AND NOT relispartition
UNION ALL
SELECT 'pg_largeobject', 'SELECT oid::bigint, lo_get(oid) AS data FROM pg_largeobject_metadata', '["oid"]'
WHERE EXISTS (SELECT FROM pg_largeobject_metadata)
