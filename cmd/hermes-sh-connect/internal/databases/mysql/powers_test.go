package mysql

import (
	"slices"
	"testing"
)

func TestWhatGrantsAllow(t *testing.T) {
	for line, want := range map[string]bool{
		"GRANT ALL PRIVILEGES ON `my\\_shop`.* TO `ann`@`%`":      true,
		"GRANT SELECT, TRIGGER ON `my%`.* TO `ann`@`%`":           true,
		"GRANT TRIGGER ON `my_shop`.`orders` TO `ann`@`%`":        true,
		"GRANT SELECT,TRIGGER ON *.* TO `ann`@`%`":                true,
		"GRANT TRIGGER ON `my_shop`.`users` TO `ann`@`%`":         false,
		"GRANT ALL PRIVILEGES ON `my\\_shop2`.* TO `ann`@`%`":     false,
		"GRANT USAGE ON *.* TO `ann`@`%` IDENTIFIED BY 'TRIGGER'": false,
	} {
		p := powers{granted: map[string][]string{}}
		if p.add(line, "my_shop"); p.may("TRIGGER", "orders") != want {
			t.Errorf("%s: want %v", line, want)
		}
	}
}

func TestATableIsBuiltWithoutTheNamesThatAreTaken(t *testing.T) {
	d := definition{Create: "CREATE TABLE `t` (\n  `a` int,\n  CONSTRAINT `c` CHECK (`a` > 0),\n  CONSTRAINT `d` CHECK (1)\n) ENGINE=InnoDB"}
	create, constraints := d.under("new")
	want := []string{"ADD   CONSTRAINT `c` CHECK (`a` > 0)", "ADD   CONSTRAINT `d` CHECK (1)"}
	if create != "CREATE TABLE `new` (\n  `a` int\n) ENGINE=InnoDB" || !slices.Equal(constraints, want) {
		t.Errorf("got %q and %q", create, constraints)
	}
}
