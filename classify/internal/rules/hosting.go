package rules

import "github.com/hermes-sh/hermes-sh/internal/sys/args"

var hosting = Family{
	Name: "Hosting platforms",
	Tools: []Tool{
		{Names: "heroku", Spec: args.Spec{Values: "-a --app -r"}},
		{Names: "fly flyctl", Spec: args.Spec{Values: "-a --app"}},
		{Names: "vercel vc"},
		{Names: "netlify netlify-cli ntl"},
		{Names: "wrangler", Inert: "--dry-run"},
		{Names: "firebase firebase-tools"},
		{Names: "supabase", Inert: "--dry-run"},
		{Names: "railway render neon neonctl pscale turso amplify eb dokku modal"},
	},
	Rules: []Rule{
		{
			ID:     "hosting.destroy",
			Reason: "destroys a hosted application, database or volume",
			When: []string{
				"heroku destroy|*:destroy|pg:reset|*:delete|*:clear|pg:backups:restore", "fly ... destroy|delete",
				"fly scale count 0", "vercel rm|remove", "vercel project*|domain*|dns|env rm|remove", "netlify *:delete",
				"wrangler ... delete|*:delete", "firebase *:delete|database:remove|hosting:disable|*:destroy",
				"supabase db reset", "supabase * delete", "railway ... delete|destroy|down|terminate|*:destroy",
			},
			Hits: []string{
				"heroku pg:reset DATABASE", "fly volumes destroy v1", "supabase db reset --linked",
				"railway volume delete",
			},
			Passes: []string{"heroku logs -t", "fly deploy", "vercel ls"},
		},
	},
}
