package rules

import "github.com/hermes-sh/hermes-sh/internal/sys/args"

var migrations = Family{
	Name: "Migration tools",
	Tools: []Tool{
		{Names: "prisma", Inert: "-h"},
		{Names: "drizzle-kit"},
		{Names: "rails rake", Inert: "-n --dry-run -T"},
		{Names: "artisan", Inert: "--pretend"},
		{Names: "manage.py django-admin", Inert: "--plan"},
		{Names: "alembic", Inert: "--sql", Spec: args.Spec{Values: "-c -n -x"}},
		{Names: "flask"},
		{Names: "flyway", Spec: args.Spec{Style: args.SingleDash}},
		{Names: "liquibase"},
		{Names: "sequelize sequelize-cli"},
		{Names: "knex"},
		{Names: "typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm"},
		{Names: "mikro-orm"},
		{Names: "mix"},
		{Names: "console symfony", Inert: "--dry-run --dump-sql"},
		{Names: "migrate", Spec: args.Spec{Style: args.SingleDash, Values: "-path -database -source"}},
		{Names: "goose", Spec: args.Spec{Style: args.SingleDash}},
		{Names: "dbmate"},
		{Names: "diesel"},
		{Names: "sqlx"},
		{Names: "atlas", Inert: "--dry-run"},
		{Names: "dotnet-ef"},
		{Names: "wp"},
	},
	Rules: []Rule{
		{
			ID:     "migrate.reset",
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
