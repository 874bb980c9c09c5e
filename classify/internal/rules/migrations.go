package rules

import "github.com/hermes-sh/hermes-sh/internal/base/sys/args"

var migrations = Family{
	Name: "Migration tools",
	Tools: []Tool{
		{Names: []string{"prisma"}, Inert: []string{"-h"}},
		{Names: []string{"drizzle-kit"}},
		{Names: []string{"rails", "rake"}, Inert: []string{"-n", "--dry-run", "-T"}},
		{Names: []string{"artisan"}, Inert: []string{"--pretend"}},
		{Names: []string{"manage.py", "django-admin"}, Inert: []string{"--plan"}},
		{Names: []string{"alembic"}, Inert: []string{"--sql"}, Spec: args.Spec{Values: []string{"-c", "-n", "-x"}}},
		{Names: []string{"flask"}},
		{Names: []string{"flyway"}, Spec: args.Spec{Style: args.SingleDash}},
		{Names: []string{"liquibase"}},
		{Names: []string{"sequelize", "sequelize-cli"}},
		{Names: []string{"knex"}},
		{Names: []string{"typeorm", "typeorm-ts-node-commonjs", "typeorm-ts-node-esm"}},
		{Names: []string{"mikro-orm"}},
		{Names: []string{"mix"}},
		{Names: []string{"console", "symfony"}, Inert: []string{"--dry-run", "--dump-sql"}},
		{
			Names: []string{"migrate"},
			Spec:  args.Spec{Style: args.SingleDash, Values: []string{"-path", "-database", "-source"}},
		},
		{Names: []string{"goose"}, Spec: args.Spec{Style: args.SingleDash}},
		{Names: []string{"dbmate"}},
		{Names: []string{"diesel"}},
		{Names: []string{"sqlx"}},
		{Names: []string{"atlas"}, Inert: []string{"--dry-run"}},
		{Names: []string{"dotnet-ef"}},
		{Names: []string{"wp"}},
	},
	Rules: []Rule{
		{
			ID:     "migrate.reset",
			Traits: onData,
			Reason: "drops the database or rolls its schema back, and its data with it",
			When: []string{
				"prisma migrate reset", "prisma db push --force-reset|--accept-data-loss", "drizzle-kit push* --force",
				"drizzle-kit drop",
				"rails +db:drop*|db:reset*|db:purge*|db:schema:load*|db:structure:load|db:migrate:reset|db:truncate_all|db:seed:replant|db:rollback*",
				"rails db:migrate +version=0",
				"artisan migrate:fresh|migrate:reset|migrate:refresh|migrate:rollback|db:wipe",
				"manage.py flush|reset_db|reset_schema", "manage.py migrate +zero", "alembic downgrade",
				"flask db downgrade", "flyway +clean|undo",
				"liquibase +dropall|drop-all|rollback|rollback-count|rollbackcount",
				"sequelize db:drop|db:migrate:undo*|db:seed:undo:all", "knex migrate:rollback|migrate:down",
				"typeorm schema:drop|migration:revert", "mikro-orm schema:drop|schema:fresh|migration:fresh",
				"mix +ecto.drop|ecto.reset|ecto.rollback", "console +doctrine:database:drop|doctrine:schema:drop|d:d:d",
				"console +doctrine:fixtures:load !--append", "migrate drop|down", "goose +reset|down|down-to",
				"dbmate drop|down|rollback", "diesel|sqlx database|db reset|drop", "atlas schema clean",
				"dotnet-ef database drop", "dotnet-ef database update 0", "wp db reset|drop|clean", "wp site empty",
			},
			Hits: []string{
				"npx prisma migrate reset", "bundle exec rake db:drop", "python manage.py flush", "php artisan db:wipe",
				"poetry run alembic downgrade base", "dotnet ef database drop",
			},
			Passes: []string{
				"npx prisma migrate dev", "bin/rails db:migrate", "python manage.py migrate", "alembic upgrade head",
			},
		},
	},
}
