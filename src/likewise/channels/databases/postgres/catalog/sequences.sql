-- Each sequence and the query for its next value. If it fills a column: the table, the column, and the start of a
-- query for a row that it has yet to pass.
SELECT name,
       format('SELECT last_value::numeric + is_called::int * %s FROM %s', seqincrement, r.oid::regclass),
       f.root,
       attname,
       CASE WHEN attname IS NOT NULL THEN format('SELECT 1 FROM %s WHERE %I %s', f.relation::regclass, attname,
                                                 CASE WHEN seqincrement > 0 THEN '>=' ELSE '<=' END) END
FROM relations r JOIN pg_sequence ON seqrelid = r.oid LEFT JOIN fillers f ON f.sequence = r.oid
