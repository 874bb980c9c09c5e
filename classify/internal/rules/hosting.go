package rules

import "github.com/hermes-sh/hermes-sh/internal/base/sys/args"

var hosting = Family{
	Name: "Hosting platforms",
	Tools: []Tool{
		{Names: []string{"heroku"}, Spec: args.Spec{Values: []string{"-a", "--app", "-r"}}},
		{Names: []string{"fly", "flyctl"}, Spec: args.Spec{Values: []string{"-a", "--app"}}},
		{Names: []string{"vercel", "vc"}},
		{Names: []string{"netlify", "netlify-cli", "ntl"}},
		{Names: []string{"wrangler"}, Inert: []string{"--dry-run"}},
		{Names: []string{"firebase", "firebase-tools"}},
		{Names: []string{"supabase"}, Inert: []string{"--dry-run"}},
		{Names: []string{"railway", "render", "neon", "neonctl", "pscale", "turso", "amplify", "eb", "dokku", "modal"}},
		{Names: []string{"doppler"}},
	},
	Rules: []Rule{
		{
			ID:     "hosting.destroy",
			Traits: onService,
			Reason: "destroys a hosted application, database or volume",
			When: []string{
				"heroku destroy|*:destroy|pg:reset|*:delete|*:clear|pg:backups:restore", "fly ... destroy|delete",
				"fly scale count 0", "vercel rm|remove",
				"vercel project*|domain*|dns|env rm|remove", "netlify *:delete",
				"wrangler ... delete|*:delete", "firebase *:delete|database:remove|hosting:disable|*:destroy",
				"supabase db reset", "supabase * delete", "railway ... delete|destroy|down|terminate|*:destroy",
			},
			Hits: []string{
				"heroku pg:reset DATABASE", "fly volumes destroy v1", "supabase db reset --linked",
				"railway volume delete",
			},
			Passes: []string{"heroku logs -t", "fly deploy", "vercel ls"},
		},
		{
			ID:     "hosting.delete-secret",
			Traits: onService,
			Reason: "removes a hosted application's secrets or settings",
			When: []string{
				"fly secrets unset|remove|rm",
				"heroku config:unset|config:remove",
				"netlify env:unset|env:delete|env:remove",
				"supabase|railway secrets|variables unset",
				"railway config:unset|config:clear",
				"firebase functions:config:unset|functions:secrets:prune",
				"doppler secrets delete|unset",
			},
			Hits: []string{
				"fly secrets unset DATABASE_URL",
				"heroku config:unset DATABASE_URL",
			},
			Passes: []string{
				"fly secrets list",
				"heroku config:get PORT",
			},
		},
	},
}
