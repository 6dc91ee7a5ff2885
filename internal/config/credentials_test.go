package config_test

import (
	"slices"
	"strings"
	"testing"

	"harvest/internal/config"
)

func TestTextsHaveNoCredentials(t *testing.T) {
	s := settings{
		Files: []string{"https://me:p@ss@example.org/a@b?appid=x&api_key=1&id=&X-Amz-Signature=2", "http://example.org/{id}?s3cret", "a?key=b"},
		Params: map[string]string{"Authorization": "Bearer 3", "X-Api-Key": "6", "base": "http://me:4@example.org/?wskey=5",
			"sort-key": "title", "secret_key": "7", "passwd2": "8", "secretary": "yes"},
	}
	texts := config.Declare(&s).Texts()
	want := []string{"https://example.org/a@b?appid=hidden&api_key=hidden&id=&X-Amz-Signature=hidden", "http://example.org/{id}?hidden", "a?key=b",
		"Authorization=hidden", "X-Api-Key=hidden", "base=http://example.org/?wskey=hidden", "passwd2=hidden",
		"secret_key=hidden", "secretary=yes", "sort-key=title"}
	if got := slices.Concat(texts["files"], texts["param"]); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if s.Files[0] == want[0] {
		t.Error("the setting itself has lost its credentials")
	}
}

func TestParametersAreHiddenByTheWordsOfTheirNames(t *testing.T) {
	for want, names := range map[string]string{
		"hidden": `api_key_prod token_orcid app_key client-key license_key wskey db_pass auth bearer key apiKeyProd APIKeyProd
			APIKEY orcidTokenV2 accesstoken clientsecret dbpassword PASSword passwordprod basicAuth oauth db.pw api_keys
			sort-key-token Set-Cookie credentials`,
		"value": `author authority authorName keyword keywords keyWords tokenize passage secretary bypass
			sort-key sortKey sortkey SORT_KEY titleSortKey cite-key`,
	} {
		for name := range strings.FieldsSeq(names) {
			got := config.Declare(&settings{Params: map[string]string{name: "value"}}).Texts()["param"]
			if !slices.Equal(got, []string{name + "=" + want}) {
				t.Errorf("got %q, want it to end in %s", got, want)
			}
		}
	}
}
