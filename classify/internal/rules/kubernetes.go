package rules

import "github.com/hermes-sh/hermes-sh/internal/base/sys/args"

var kubernetes = Family{
	Name: "Kubernetes and Helm",
	Tools: []Tool{
		{
			Names: []string{"kubectl", "oc", "k", "kubecolor"},
			Inert: []string{"--dry-run", "-h"},
			Spec: args.Spec{
				Values: []string{
					"-n", "--namespace", "--context", "--kubeconfig", "--cluster", "--user", "-s", "--server", "-f",
					"--filename", "-k", "-l", "--selector", "-o",
					"--output", "--replicas", "--grace-period", "-c", "-p",
				},
			},
		},
		{
			Names:    []string{"helm"},
			Complete: true,
			Inert:    []string{"--dry-run", "-h"},
			Spec: args.Spec{Values: []string{
				"-n", "--namespace", "--kube-context", "--kubeconfig", "-f", "--values", "--set",
			}},
		},
		{Names: []string{"helmfile"}, Inert: []string{"--dry-run"}},
		{Names: []string{"kind"}, Inert: []string{"--dry-run"}},
		{Names: []string{"k3d"}, Inert: []string{"--dry-run"}},
		{Names: []string{"minikube"}, Inert: []string{"--dry-run"}},
		{Names: []string{"eksctl"}, Inert: []string{"--dry-run"}},
		{Names: []string{"kops"}, Inert: []string{"--dry-run"}},
		{Names: []string{"kubeadm"}, Inert: []string{"--dry-run"}},
		{Names: []string{"argocd"}, Inert: []string{"--dry-run"}},
		{Names: []string{"flux"}, Inert: []string{"--dry-run"}},
		{Names: []string{"velero"}, Inert: []string{"--dry-run"}},
	},
	Rules: []Rule{
		{
			ID:     "k8s.delete",
			Traits: onService,
			Reason: "deletes resources from a cluster",
			Safer:  "kubectl delete --dry-run=client KIND NAME",
			When: []string{
				"kubectl delete|delete-project", "kubectl replace --force", "kubectl apply --prune|--force",
				"helm upgrade|rollback --force|--force-replace",
				"argocd app|proj|cluster delete|rm", "flux uninstall|delete", "velero ... delete",
			},
			Hits: []string{
				"kubectl delete ns prod", "kubectl -n shop delete -f app.yaml", "helm upgrade --force api ./chart",
			},
			Passes: []string{"kubectl get pods", "kubectl auth can-i delete pods"},
		},
		{
			ID:     "k8s.take-down",
			Traits: onService,
			Reason: "takes workloads or nodes out of service",
			When:   []string{"kubectl drain", "kubectl scale --replicas=0"},
			Hits:   []string{"kubectl drain node-1", "kubectl scale deploy web --replicas 0"},
			Passes: []string{"kubectl scale deploy web --replicas=3"},
		},
		{
			ID:     "k8s.uninstall",
			Traits: onService,
			Reason: "uninstalls a release or deletes a cluster",
			Safer:  "helm uninstall --dry-run RELEASE",
			When: []string{
				"helm uninstall|delete|del|un", "helmfile destroy|delete", "kind|minikube|eksctl|kops delete",
				"k3d cluster delete", "kubeadm reset",
			},
			Hits:   []string{"helm -n shop uninstall shop", "eksctl delete cluster --name prod"},
			Passes: []string{"helm list", "helm upgrade --install shop ."},
		},
	},
}
