package rules

import "github.com/hermes-sh/hermes-sh/internal/base/sys/args"

// PrivilegedContainer is raised by the classifier itself.
const PrivilegedContainer ID = "container.privileged"

var containers = Family{
	Name: "Containers",
	Tools: []Tool{
		{
			Names: []string{"docker", "podman", "nerdctl"},
			Inert: []string{"--dry-run"},
			Spec: args.Spec{
				Values: []string{
					"-H", "--host", "--context", "-c", "--config", "--log-level", "--file", "-p", "--project-name",
					"--filter", "--profile", "--env-file",
				},
				Switches: []string{"-f", "-v", "-a", "--force"},
			},
		},
		{
			Names: []string{"docker-compose", "podman-compose"},
			Inert: []string{"--dry-run"},
			Spec:  args.Spec{Values: []string{"-f", "--file", "-p", "--project-name"}},
		},
		{Names: []string{"lxc", "incus"}},
		{Names: []string{"colima", "limactl"}},
	},
	Rules: []Rule{
		{
			ID:     "container.delete-volume",
			Traits: onService,
			Reason: "deletes container volumes and the data in them",
			Safer:  "docker compose down",
			When: []string{
				"docker volume rm|remove|prune", "docker compose ... down|rm -v|--volumes",
				"docker-compose down|rm -v|--volumes", "docker rm -v|--volumes", "docker container rm -v|--volumes",
				"docker system prune --volumes", "docker system reset", "docker machine rm|reset", "colima delete",
			},
			Hits:   []string{"docker volume prune -f", "docker compose -f a.yml down --volumes", "podman system reset"},
			Passes: []string{"docker volume ls", "docker run -v data:/data alpine ls"},
		},
		{
			ID:     "container.remove",
			Traits: onService,
			Reason: "removes containers, images or services wholesale or by force",
			When: []string{
				"docker system|container prune", "docker image prune -a|--all", "docker rm|rmi -f|--force|-a|--all",
				"docker container|image rm -f|--force", "docker rm|rmi|kill|stop +*<unknown>*",
				"docker stack|service|secret|node rm|remove|down", "docker swarm leave",
				"docker pod|config rm -f|--force|-a|--all", "lxc delete|rm",
			},
			Hits:   []string{"docker system prune -af", "docker rm -f $(docker ps -aq)", "docker stack rm shop"},
			Passes: []string{"docker rm old", "docker stop web", "docker image prune"},
		},
		{
			ID:     PrivilegedContainer,
			Traits: onService,
			Reason: "gives a container control of the machine",
			Hits: []string{
				"docker run --privileged debian true",
				"docker run -v /:/host debian true",
				"podman run --cap-add=SYS_ADMIN debian true",
			},
			Passes: []string{
				"docker run --cap-add NET_BIND_SERVICE nginx",
				"docker run -v /etc:/etc:ro debian true",
				"docker run debian echo --privileged",
			},
		},
	},
}
