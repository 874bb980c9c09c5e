-- Removes all that is in a database, but for its extensions and what belongs to them. An ordinary owner
-- may be allowed to remove neither those nor the schema public.
DO $empty$
DECLARE
	found record;
BEGIN
	FOR found IN SELECT evtname FROM pg_event_trigger e
		WHERE NOT EXISTS (SELECT FROM pg_depend WHERE objid = e.oid AND deptype = 'e')
	LOOP
		EXECUTE format('DROP EVENT TRIGGER %I', found.evtname);
	END LOOP;
	FOR found IN SELECT pubname FROM pg_publication LOOP
		EXECUTE format('DROP PUBLICATION %I', found.pubname);
	END LOOP;
	PERFORM lo_unlink(oid) FROM pg_largeobject_metadata;

	FOR found IN SELECT extname FROM pg_extension
		WHERE extname <> 'plpgsql' AND extname <> ALL (current_setting('hermes.extensions')::text[])
	LOOP
		BEGIN
			EXECUTE format('DROP EXTENSION IF EXISTS %I CASCADE', found.extname);
		EXCEPTION WHEN insufficient_privilege THEN
			NULL; -- It is listed afterwards, as a difference.
		END;
	END LOOP;

	-- The names are all taken first, since one object may go with another.
	FOR found IN SELECT * FROM unnest(ARRAY(
		SELECT format('DROP %s IF EXISTS %s CASCADE',
			CASE o.type WHEN 'composite type' THEN 'type' WHEN 'statistics object' THEN 'statistics' ELSE o.type END,
			o.identity)
		FROM pg_depend d
		JOIN pg_namespace n ON d.refclassid = 'pg_namespace'::regclass AND n.oid = d.refobjid,
		pg_identify_object(d.classid, d.objid, 0) o
		WHERE n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
			AND o.type NOT IN ('extension', 'default acl', 'publication namespace')
			AND NOT EXISTS (SELECT FROM pg_depend part
				WHERE part.classid = d.classid AND part.objid = d.objid AND part.objsubid = 0 AND part.deptype IN ('e', 'i'))
		ORDER BY o.type <> 'table'
	)) AS statement
	LOOP
		EXECUTE found.statement;
	END LOOP;

	FOR found IN SELECT nspname FROM pg_namespace n
		WHERE nspname !~ '^pg_' AND nspname NOT IN ('information_schema', 'public')
			AND NOT EXISTS (SELECT FROM pg_extension WHERE extnamespace = n.oid)
			AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_namespace'::regclass AND objid = n.oid AND deptype = 'e')
	LOOP
		EXECUTE format('DROP SCHEMA %I CASCADE', found.nspname);
	END LOOP;
	IF to_regnamespace('public') IS NULL THEN
		CREATE SCHEMA public;
	END IF;
END
$empty$;
