package postgres

import (
	"strings"
	"testing"
)

func TestCredentialsAreReadAsPsqlReadsThem(t *testing.T) {
	for address, want := range map[string]string{
		"u:p?q@127.0.0.1/db": "u p?q", "127.0.0.1/db?user=u@corp&password=p@q": "u@corp p@q", "u:p@/db?hostaddr=127.0.0.1": "u p",
	} {
		config, err := parseAddress("postgresql://"+address, map[string]string{"PGAPPNAME": "app"})
		if err != nil || config.User+" "+config.Password != want || config.Host != "127.0.0.1" || config.RuntimeParams["application_name"] != "app" {
			t.Errorf("%s: %v, %+v", address, err, config)
		}
	}
}

// Whatever surrounds it, a password must end up neither in an error nor in a field that errors quote.
func FuzzPasswordStaysHidden(f *testing.F) {
	for _, seed := range []string{"", "@", "/", "?", "#", "%", "%40", ":", " ", "[", ",", "\x00"} {
		f.Add(seed, seed, seed)
	}
	f.Fuzz(func(t *testing.T, before, after, name string) {
		env := map[string]string{"PGAPPNAME": name, "PGUSER": "other", "PGPORT": "1"}
		config, err := parseAddress("postgres://u:"+before+"hunter2"+after+"@127.0.0.1/db", env)
		if err != nil {
			if strings.Contains(err.Error(), "hunter2") {
				t.Fatal(err)
			}
			return
		}
		if config.Host != "127.0.0.1" || config.Port != 1 || config.User != "u" || config.Database != "db" || config.RuntimeParams["application_name"] != name {
			t.Fatalf("%+v", config.Config)
		}
	})
}
