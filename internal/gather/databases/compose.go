package databases

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hermes-sh/hermes-sh/internal/base/containers"
	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// service is a database's in a compose file.
type service struct {
	// ports has the one on this machine, by the one inside.
	ports map[int]int
	// container is what `docker compose exec` would call it.
	container string
}

type composeService struct {
	Image       string
	NetworkMode string `yaml:"network_mode"`
	Command     yaml.Node
	Environment yaml.Node
	EnvFile     yaml.Node `yaml:"env_file"`
	Ports       []yaml.Node
}

func (s *search) readCompose(dir, text string, vars variables) (found []database.Address, err error) {
	var file struct{ Services map[string]composeService }
	if yaml.Unmarshal([]byte(text), &file) != nil {
		return nil, errors.New("it is not a compose file that can be read")
	}
	for _, name := range slices.Sorted(maps.Keys(file.Services)) {
		c := file.Services[name]
		env := c.variables(dir, vars)
		a := OfImage(vars.expand(c.Image), env)
		if a.Kind == "" {
			// An application's service may name its database.
			found = append(found, env.addresses(env)...)
			continue
		}
		words := strings.Fields(vars.expand(strings.Join(textsOf(c.Command), " ")))
		if i := slices.Index(words, "--requirepass"); i >= 0 && i+1 < len(words) {
			a.Password = strings.Trim(words[i+1], `"'`)
		}
		own := service{ports: c.publishedPorts(vars), container: name}
		if c.NetworkMode == "host" {
			own.ports[a.Port] = a.Port
		}
		s.services[name] = own
		if a.Host = name; a.Name != "" || a.Kind == database.Redis {
			found = append(found, a)
		}
	}
	return found, nil
}

// throughCompose turns the name of a service into what reaches it from this machine.
func (s *search) throughCompose(a database.Address) database.Address {
	service, isOne := s.services[a.Host]
	switch {
	case !isOne:
	case service.ports[a.Port] != 0:
		a.Host, a.Port = "127.0.0.1", service.ports[a.Port]
	default:
		a.Host, a.Container, a.Project = "127.0.0.1", service.container, s.root
	}
	return a
}

// OfImage returns the database that an official image makes, by its variables. Its Kind is "" for any other image.
func OfImage(image string, env map[string]string) (a database.Address) {
	v := variables(env)
	name, _, _ := strings.Cut(path.Base(image), ":")
	if wild.OneOf(name, "*exporter*", "*admin*", "*express*", "*commander*", "*insight*", "postgrest") {
		return a
	}
	switch a.Kind = database.KindOf(name); a.Kind {
	case database.Postgres:
		a.User = cmp.Or(v.first("POSTGRES_USER", "POSTGRESQL_USERNAME"), "postgres")
		a.Password, a.Name = v.first("POSTGRES_PASSWORD", "POSTGRESQL_PASSWORD"), v.first("POSTGRES_DB",
			"POSTGRESQL_DATABASE")
		a.Set("port", v["PGPORT"])
	case database.MySQL:
		a.User, a.Password = "root", v.first("MYSQL_ROOT_PASSWORD", "MARIADB_ROOT_PASSWORD")
		if user := v.first("MYSQL_USER", "MARIADB_USER"); a.Password == "" && user != "" {
			a.User, a.Password = user, v.first("MYSQL_PASSWORD", "MARIADB_PASSWORD")
		}
		a.Name = v.first("MYSQL_DATABASE", "MARIADB_DATABASE")
	case database.Mongo:
		a.User, a.Password, a.AuthSource = v["MONGO_INITDB_ROOT_USERNAME"], v["MONGO_INITDB_ROOT_PASSWORD"], "admin"
		a.Name = v["MONGO_INITDB_DATABASE"]
	case database.Redis:
		a.Password = v.first("REDIS_PASSWORD", "VALKEY_PASSWORD")
	}
	return a.Completed()
}

// OfContainer is [OfImage] for one that is running.
func OfContainer(c containers.Container) database.Address {
	return OfImage(c.Image, variablesOf(c.Env))
}

// textsOf reads one text, or a list of them.
func textsOf(node yaml.Node) (texts []string) {
	if node.Decode(&texts) != nil {
		return []string{node.Value}
	}
	return texts
}

func (c composeService) variables(dir string, outer variables) variables {
	vars := variables{}
	for _, name := range textsOf(c.EnvFile) {
		// Its faults are said when it is read for itself.
		if text, err := readText(filepath.Join(dir, name)); err == nil && filepath.IsLocal(name) {
			own, _ := parseDotenv(text, outer)
			maps.Copy(vars, own)
		}
	}
	var given map[string]string
	if c.Environment.Decode(&given) != nil {
		given = variablesOf(textsOf(c.Environment))
	}
	for name, value := range given {
		// One without a value is passed on.
		vars[name] = cmp.Or(outer.expand(value), outer[name])
	}
	return vars
}

func (c composeService) publishedPorts(vars variables) map[int]int {
	ports := map[int]int{}
	for _, node := range c.Ports {
		var long struct{ Target, Published string }
		if node.Decode(&long) != nil {
			fields := append([]string{""}, strings.Split(strings.TrimSuffix(vars.expand(node.Value), "/tcp"), ":")...)
			long.Published, long.Target = fields[len(fields)-2], fields[len(fields)-1]
		}
		// A range, or a port that the engine picks, is zero.
		inside, _ := strconv.Atoi(vars.expand(long.Target))
		ports[inside], _ = strconv.Atoi(vars.expand(long.Published))
	}
	return ports
}

// InContainer returns the address, as this machine has it, of a database that a client inside a container goes to.
// The word is the container's name or id, or that of its compose service in a project.
func InContainer(
	running []containers.Container, word, project string, client func(env []string) (database.Address, bool),
) (database.Address, bool) {
	i := slices.IndexFunc(running, func(c containers.Container) bool {
		return c.IsCalled(word) || c.Serves(word, project)
	})
	if i < 0 {
		return database.Address{}, false
	}
	c := running[i]
	a, isKnown := client(c.Env)
	if !isKnown || !a.IsLoopback() {
		return a, false
	}
	own := OfContainer(c)
	if a.User == own.User {
		a.Password = cmp.Or(a.Password, own.Password)
	}
	a.Container = c.Name
	if c.Serves(c.Service, project) && c.Service != "" {
		a.Container, a.Project = c.Service, project
	}
	a.PublishedPort = c.PublishedAs(a.Port)
	return a, true
}
