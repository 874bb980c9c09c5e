package rules

import "github.com/hermes-sh/hermes-sh/internal/base/sys/args"

var clouds = Family{
	Name: "AWS, GCP and Azure",
	Tools: []Tool{
		{
			Names: []string{"aws"},
			Inert: []string{"--dry-run", "--dryrun", "--generate-cli-skeleton"},
			Spec: args.Spec{
				Values: []string{
					"--profile", "--region", "--output", "--endpoint-url", "--query", "--exclude", "--include",
				},
			},
		},
		{
			Names: []string{"gcloud"},
			Inert: []string{"-h", "--dry-run"},
			Spec:  args.Spec{Values: []string{"--project", "--zone", "--region", "--format", "--filter", "--account"}},
		},
		{Names: []string{"gsutil"}, Inert: []string{"-n"}, Spec: args.Spec{Values: []string{"-o", "-h", "-u"}}},
		{Names: []string{"bq"}, Inert: []string{"--dry_run"}},
		{
			Names: []string{"az"},
			Inert: []string{"-h", "--dryrun", "--dry-run"},
			Spec: args.Spec{
				Values: []string{"-n", "--name", "-g", "--resource-group", "--subscription", "--query", "-o"},
			},
		},
		{Names: []string{"azd"}},
		{Names: []string{"azcopy"}, Inert: []string{"--dry-run"}},
		{Names: []string{"s3cmd"}, Inert: []string{"-n", "--dry-run"}},
		{Names: []string{"doctl", "hcloud", "linode-cli", "oci", "openstack", "scw", "vultr-cli", "ibmcloud"}},
	},
	Rules: []Rule{
		{
			ID:     "cloud.delete",
			Traits: onService,
			Reason: "deletes or stops cloud resources",
			When: []string{
				"aws * delete*|terminate*|batch-delete*|purge*|deregister*|schedule-key-deletion|disable-key|close-account|stop-instances|stop-db-*|stop-logging|release-address !help",
				"gcloud|az|doctl ... delete|destroy|purge|delete-batch", "gcloud compute instances stop|reset",
				"az vm stop|deallocate", "azd down", "bq rm|truncate",
			},
			Hits: []string{
				"aws ec2 terminate-instances --instance-ids i-1", "gcloud sql instances delete db", "az vm delete -n a",
			},
			Passes: []string{"aws ec2 describe-instances", "aws rds delete-db-instance help", "gcloud projects list"},
		},
		{
			ID:     "cloud.delete-objects",
			Traits: onService,
			Reason: "deletes objects or buckets from cloud storage",
			Safer:  "aws s3 rm --dryrun --recursive s3://BUCKET",
			When: []string{
				"aws s3 rm|rb !help", "aws s3 sync --delete",
				"gsutil rm|rb", "gsutil rsync -d", "gcloud ... storage rm",
				"gcloud ... storage rsync --delete-unmatched-destination-objects", "azcopy rm|remove",
				"azcopy sync --delete-destination", "az storage remove", "s3cmd del|rm|rb",
				"s3cmd sync --delete-removed",
			},
			Hits:   []string{"aws s3 rb s3://b --force", "gsutil -m rm -r gs://b", "aws s3 sync . s3://b --delete"},
			Passes: []string{"aws s3 cp a s3://b/", "aws s3 sync . s3://b"},
		},
	},
}
