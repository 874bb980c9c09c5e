package rules

import "github.com/hermes-sh/hermes-sh/internal/base/sys/args"

// Rules of this family that the classifier raises itself.
const (
	SQLDrop     ID = "sql.drop"
	SQLEveryRow ID = "sql.every-row"
	RedisFlush  ID = "redis.flush"
	MongoDrop   ID = "mongo.drop"
)

var databases = Family{
	Name: "Databases and message brokers",
	Tools: []Tool{
		{
			Names: []string{"dropdb", "dropuser", "pg_dropcluster", "pg_resetwal"},
			Inert: []string{"-V", "--version", "--dry-run"},
		},
		{
			Names: []string{"pg_restore"},
			Inert: []string{"-l", "--list"},
			Spec:  args.Spec{Values: []string{"-d", "--dbname", "-f", "--file", "-h", "-p", "-U", "-j"}},
		},
		{
			Names: []string{"mysqladmin", "mariadb-admin"},
			Spec:  args.Spec{Values: []string{"-u", "-h", "-P", "-S"}, Attached: []string{"-p"}},
		},
		{Names: []string{"mongorestore", "mongoimport"}, Inert: []string{"--dryRun"}},
		{Names: []string{"etcdctl"}},
		{Names: []string{"influx"}},
		{Names: []string{"nodetool"}},
		{Names: []string{"kafka-topics", "kafka-topics.sh", "kafka-consumer-groups", "kafka-consumer-groups.sh"}},
		{Names: []string{"kafka-delete-records", "kafka-delete-records.sh"}},
		{Names: []string{"kafka-storage", "kafka-storage.sh"}},
		{Names: []string{"rpk"}},
		{Names: []string{"rabbitmqctl"}},
		{Names: []string{"rabbitmqadmin"}},
		{Names: []string{"nats"}},
		{Names: []string{"pulsar-admin"}},
		{Names: []string{"postsuper"}},
	},
	Rules: []Rule{
		{
			ID:     SQLDrop,
			Traits: onData,
			Reason: "drops or empties a database, table or column",
			When:   []string{"dropdb", "pg_restore -c|--clean", "mysqladmin ... drop|shutdown"},
			Hits: []string{
				"psql -c 'DROP TABLE users'", "echo 'truncate t' | mysql", "sqlite3 a.db 'ALTER TABLE t DROP COLUMN c'",
				"dropdb shop",
			},
			Passes: []string{
				`psql -c "SELECT 'DROP TABLE t'"`, "psql -c '-- DROP TABLE t'", "mysql -e 'SELECT TRUNCATE(1.5, 0)'",
			},
		},
		{
			ID:     SQLEveryRow,
			Traits: onData,
			Reason: "deletes or changes every row of a table",
			Safer:  "psql -c 'DELETE FROM t WHERE id = 7'",
			Hits: []string{
				"psql -c 'DELETE FROM users'", "psql -c 'UPDATE t SET a = (SELECT 1 WHERE b)'",
				"psql -c 'DELETE FROM t WHERE id = 1 OR true'",
			},
			Passes: []string{
				"psql -c 'INSERT INTO t VALUES (1) ON CONFLICT (id) DO UPDATE SET a = 1'",
				"psql -c 'SELECT * FROM t FOR UPDATE'",
			},
		},
		{
			ID:     RedisFlush,
			Traits: onService,
			Reason: "empties or stops a Redis server",
			Hits: []string{
				"redis-cli -n 2 flushdb", "echo FLUSHALL | redis-cli", "redis-cli keys '*' | xargs redis-cli del",
			},
			Passes: []string{"redis-cli get flushall", "redis-cli del session:7"},
		},
		{
			ID:     MongoDrop,
			Traits: onService,
			Reason: "drops or empties a MongoDB database or collection",
			When:   []string{"mongorestore --drop", "mongoimport --drop"},
			Hits:   []string{"mongosh --eval 'db.users.drop()'", "mongosh --eval 'db.users.deleteMany({})'"},
			Passes: []string{"mongosh --eval 'db.users.deleteMany({id: 7})'"},
		},
		{
			ID:     "store.purge",
			Traits: onService,
			Reason: "deletes the contents of a data store or queue",
			When: []string{
				"etcdctl del --prefix|--from-key", "influx delete", "influx * delete",
				"nodetool decommission|clearsnapshot|assassinate|removenode|truncatehints",
				"kafka-topics --delete|--delete-offsets", "kafka-topics --reset-offsets --execute",
				"kafka-delete-records", "kafka-storage format",
				"rpk topic|group delete|trim*|seek",
				"rabbitmqctl reset|force_reset|delete_*|purge_queue|forget_cluster_node", "rabbitmqadmin delete|purge",
				"nats ... purge|rm|del|rmm", "pulsar-admin * delete*|clear-backlog|truncate|skip*", "postsuper -d",
			},
			Hits: []string{
				"kafka-topics.sh --delete --topic orders", "nats stream purge ORDERS", "etcdctl del --prefix /",
			},
			Passes: []string{"etcdctl get --prefix /"},
		},
	},
}
