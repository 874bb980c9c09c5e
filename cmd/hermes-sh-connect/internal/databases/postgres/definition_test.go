package postgres

import "testing"

func TestWhatHasNoDropIsStillTakenAway(t *testing.T) {
	for create, want := range map[string]string{
		`COMMENT ON COLUMN public.t."a IS 'b" IS 'It IS ''so''';`:              `COMMENT ON COLUMN public.t."a IS 'b" IS NULL;`,
		`ALTER TABLE public.t ENABLE ROW LEVEL SECURITY;`:                      `ALTER TABLE public.t DISABLE ROW LEVEL SECURITY;`,
		`ALTER TABLE ONLY public.t ATTACH PARTITION public.p DEFAULT;`:         `ALTER TABLE public.t DETACH PARTITION public.p;`,
		"ALTER TABLE public.t ALTER COLUMN id ADD GENERATED ALWAYS AS (\n);":   `ALTER TABLE public.t ALTER COLUMN id DROP IDENTITY;`,
		`ALTER INDEX public.i ATTACH PARTITION public.j;`:                      "",
		`ALTER DEFAULT PRIVILEGES FOR ROLE a GRANT SELECT ON TABLES TO "b c";`: "ALTER DEFAULT PRIVILEGES FOR ROLE a REVOKE SELECT ON TABLES FROM \"b c\";\n",
	} {
		if got := (definition{Kind: "DEFAULT ACL", Create: create}).dropping(); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", create, got, want)
		}
	}
}

func TestOnlyTheServersRespellingIsNoChange(t *testing.T) {
	sum := func(text string) uint64 { return definition{Create: text}.object().Sum }
	const first = `CHECK (((role)::text = ANY ((ARRAY['a'::character varying, 'b'::character varying])::text[])))`
	const readBack = `CHECK (((role)::text = ANY (ARRAY[('a'::character varying)::text, ('b'::character varying)::text])))`
	if sum(first) != sum(readBack) || sum("((id + total) * 2)") == sum("(id + (total * 2))") {
		t.Error("definitions are told apart wrongly")
	}
}

func TestAnArchiveThatIsCutIsAnError(t *testing.T) {
	header := []byte("PGDMP\x01\x0e\x00\x04\x08\x01\x00\x00\x00\x00\x00")
	for length := range len(header) + 1 {
		if _, err := readArchive(header[:length]); err == nil {
			t.Errorf("%d bytes count as an archive", length)
		}
	}
}
