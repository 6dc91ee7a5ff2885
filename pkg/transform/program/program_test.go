package program

import (
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"harvest/pkg/record"
	"harvest/pkg/stage"
	"harvest/pkg/transform/internal/pipetest"
)

// obeys does what each body says. It is a shell script since one starts quickly.
const obeys = `#!/bin/sh
while IFS= read -r line; do
	id=${line%%,*}
	case $line in
	*'"crash"'*)   echo "it went wrong: $KEY" >&2; exit 3 ;;
	*'"quit"'*)    exit 0 ;;
	*'"hang"'*)    sleep 60 ;;
	*'"half"'*)    printf '%s' "$line"; sleep 60 ;;
	*'"garble"'*)  echo 'hello' ;;
	*'"skip"'*)    ;;
	*'"twice"'*)   printf '%s\n' "$line" "$line" ;;
	*'"tardy"'*)   echo "$line"; sleep 0.3; echo "$line" ;;
	*'"chatty"'*)  printf '%s\n' "$line" 'debugging' ;;
	*'"bodiless"'*) echo "$id}" ;;
	*'"none"'*)    echo "$id"',"results":[]}' ;;
	*'"many"'*)    echo "$id"',"results":['"$line"',{"id":"urn:b","body":"b","headers":{"h":"v"}}]}' ;;
	*'"bad"'*)     echo "$id"',"error":"no title"}' ;;
	*'"later"'*)   if [ -e "$0.seen" ]; then echo "$line"; else : >"$0.seen"; echo "$id"',"retry":"busy"}'; fi ;;
	*'"env"'*)     echo "$id"',"body":"'"$KEY,$HARVEST_DATABASE,$OTHER,$1"'"}' ;;
	*'"break"'*)   printf '#!/bin/sh\nread line; exit 4' >"$0.new"; chmod +x "$0.new"; mv "$0.new" "$0"; exit 4 ;;
	*)             printf '%s\r\n\n' "$line" ;;
	esac
done`

func script(t *testing.T, text string) string { return "'" + pipetest.Folder(t, "program", text) + "'" }

func run(t *testing.T, command string, bodies ...string) *pipetest.Outcome {
	t.Helper()
	return pipetest.Run(t, Kind(), pipetest.Bodies(bodies...), "--command", command, "--give-up-after", "1s", "--pass-env", "KEY")
}

func TestAnswers(t *testing.T) {
	got := run(t, script(t, obeys), "a", "none", "many", "bad", "later", "\xff", "$(exit)").
		Want("r1 a", "r2 -", "r3#1 many", "urn:b b", "r5 later", "r6 \xff", "r7 $(exit)").WantReject("r4", "no title")
	if got.Results[3].Headers["h"] != "v" || got.Results[3].Part != "2/2" {
		t.Errorf("got %+v", got.Results[3])
	}
}

func TestAFaultCostsOnlyItsRecord(t *testing.T) {
	for body, phrase := range map[string]string{
		"crash": "exit status 3; it last said: it went wrong", "quit": "exited without an answer", "garble": "hello",
		"hang": "time-limit", "half": "time-limit", "skip": "time-limit", "bodiless": "has no body",
	} {
		t.Run(body, func(t *testing.T) {
			t.Parallel()
			pipetest.Run(t, Kind(), pipetest.Bodies(body, "a", body, "b"), "--command", script(t, obeys), "--time-limit", "1s").
				Want("r2 a", "r4 b").WantReject("r1", phrase).WantReject("r3", phrase)
		})
	}
}

func TestStrayLinesGiveNoRecordAnothersResults(t *testing.T) {
	run(t, script(t, obeys), "a", "chatty", "b", "twice", "c").Want("r1 a", "r2 chatty", "r3 b", "r5 c").WantReject("r4", "answered twice")

	versions := pipetest.Bodies("a", "skip", "b")
	versions[2].ID = versions[1].ID
	pipetest.Run(t, Kind(), versions, "--command", script(t, obeys), "--time-limit", "500ms").Want("r1 a", "r2 b").WantReject("r2")
}

func TestASecondAnswerIsNeitherMistakenNorLostUnsaid(t *testing.T) {
	for name, c := range map[string]struct {
		// All the bodies but "other" have one id.
		batches   [][]string
		want      string
		closeSays string
	}{
		"last in a batch":         {[][]string{{"twice"}, {"other"}}, "rejected other", ""},
		"before the same id":      {[][]string{{"tardy", "new"}}, "rejected new", ""},
		"late, before the same":   {[][]string{{"tardy"}, {"new"}}, "tardy new", "only the first answer"},
		"late, before another id": {[][]string{{"tardy"}, {"other"}}, "tardy other", "only the first answer"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			opened, err := open(t.Context(), Settings{Command: script(t, obeys), TimeLimit: time.Minute}, stage.Env{Log: slog.New(slog.DiscardHandler)})
			if err != nil {
				t.Fatal(err)
			}
			program := opened.(*transform)
			var got []string
			for _, bodies := range c.batches {
				in := pipetest.Bodies(bodies...)
				for i, r := range in {
					r.ID = strconv.FormatBool(bodies[i] == "other")
				}
				outcomes, err := program.TransformBatch(t.Context(), in)
				if err != nil {
					t.Fatal(err)
				}
				for _, outcome := range outcomes {
					if outcome.Err != nil {
						got = append(got, "rejected")
					} else {
						got = append(got, string(outcome.Results[0].Body))
					}
				}
			}
			err = program.Close()
			if strings.Join(got, " ") != c.want || (err == nil) != (c.closeSays == "") || err != nil && !strings.Contains(err.Error(), c.closeSays) {
				t.Errorf("got %q and %v", got, err)
			}
		})
	}
}

func TestBadRecordsInARowCostOnlyThemselves(t *testing.T) {
	run(t, script(t, obeys), "crash", "crash").Want().WantReject("r1", "exit status 3").WantReject("r2", "exit status 3")
	run(t, script(t, obeys), strings.Fields(strings.Repeat("crash ", 20)+"a")...).Want("r21 a").WantReject("r20", "exit status 3")
}

func TestAProgramThatAnswersNothingEndsTheStage(t *testing.T) {
	opened, err := open(t.Context(), Settings{Command: script(t, obeys), TimeLimit: time.Minute}, stage.Env{Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	program := opened.(*transform)
	defer program.Close()
	program.failures.Store(maxUnanswered - 1)
	if outcomes, err := program.TransformBatch(t.Context(), pipetest.Bodies("crash")); err != nil || outcomes[0].Err == nil {
		t.Fatalf("got %v, %v", outcomes, err)
	}
	if _, err := program.TransformBatch(t.Context(), pipetest.Bodies("crash")); err == nil || !strings.Contains(err.Error(), "exit status 3") {
		t.Fatalf("got %v", err)
	}
}

func TestARepairIsNotRejectedForEchoingTheCause(t *testing.T) {
	reject := &record.Record{ID: "a", Headers: map[string]string{record.HeaderException: "no title"}}
	if line := request(reject); line.Error != "" || line.Headers[record.HeaderException] != "no title" {
		t.Errorf("got %+v", line)
	}
}

func TestABrokenProgramIsNoRecordsFault(t *testing.T) {
	for name, try := range map[string]func(*testing.T){
		"absent":       func(t *testing.T) { run(t, "./absent", "a").WantFailure(2, "absent") },
		"pipeline":     func(t *testing.T) { run(t, "cat | cat", "a").WantFailure(2, "no shell") },
		"unstartable":  func(t *testing.T) { run(t, script(t, "#!/absent"), "a").WantFailure(1, "cannot be started") },
		"dead at once": func(t *testing.T) { run(t, "false", "a").WantFailure(1, "even with no record") },
		"midway":       func(t *testing.T) { run(t, script(t, obeys), "a", "break", "b").WantFailure(1, "that it has answered") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			try(t)
		})
	}
}

func TestEnvironment(t *testing.T) {
	t.Setenv("HARVEST_DATABASE", "secret")
	t.Setenv("OTHER", "secret")
	t.Setenv("KEY", "passed-on")
	got := run(t, script(t, obeys)+` '$OTHER; x'`, "env", "crash").Want("r1 passed-on,,,$OTHER; x").WantReject("r2", "***")
	if strings.Contains(got.Log, "passed-on") {
		t.Error(got.Log)
	}
}

func TestNoPartOfASecretIsQuoted(t *testing.T) {
	t.Setenv("ACCOUNT", "library")
	t.Setenv("KEY", "library:hidden-one\nhidden-two")
	got := pipetest.Run(t, Kind(), pipetest.Bodies("a", "crash"), "--command", script(t, obeys), "--pass-env", "ACCOUNT", "--pass-env", "KEY")
	if got.WantReject("r2", "it went wrong: ***"); strings.Contains(got.Log, "hidden") {
		t.Error(got.Log)
	}
}

func TestManyLargeRecordsOnSeveralCopies(t *testing.T) {
	var records []*record.Record
	var want []string
	for i := range 500 {
		body := strings.Repeat("x", 1+i%250/249*(2<<20)) + strconv.Itoa(i)
		records, want = append(records, &record.Record{ID: strconv.Itoa(i), Body: []byte(body)}), append(want, strconv.Itoa(i)+" "+body)
	}
	pipetest.Run(t, Kind(), records, "--command", "cat", "--threads", "3").Want(want...)
}

func TestFilesAreTheScriptAndWhatIsDeclared(t *testing.T) {
	dir := filepath.Dir(pipetest.Folder(t, "a.sh", "", "run.log", "", "table", ""))
	if err := os.WriteFile(filepath.Join(dir, "wrapper"), []byte("#!/bin/sh\n"), 0o777); err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]string{"sh -e a.sh run.log": "a.sh table", "./wrapper a.sh run.log": "wrapper a.sh table"} {
		c, err := newCommand(Settings{Command: command, DependsOn: []string{filepath.Join(dir, "table")}}, dir)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.ReplaceAll(strings.Join(c.files, " "), dir+string(os.PathSeparator), ""); got != want {
			t.Errorf("%s: got %s", command, got)
		}
	}
}
