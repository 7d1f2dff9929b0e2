package digest

import (
	"strings"
	"testing"
)

const (
	javaFrames   = "\tat shop.Main.run(Main.java:10)\n\t... 5 more\n"
	pythonFrames = "Traceback (most recent call last):\n  File \"/app/main.py\", line 3, in run\n    load()\n    ^^^^^^\n"
	sigterm      = "I0102 03:04:05.000001 1 cmd.go:1] Received SIGTERM or SIGINT signal, shutting down controller.\n"
)

// TestWhatLeadsAfterAFailure also reads each log as the kubelet writes it with times, and in colour.
func TestWhatLeadsAfterAFailure(t *testing.T) {
	much := strings.Repeat(working, mostWork+1)
	for _, c := range []struct {
		name, log string
		basis     Basis
		// ends are the ends of the entries' texts.
		ends []string
	}{
		{"Java, uncaught", working + "Exception in thread \"main\" shop.InitError: no start\nsee above\n" + javaFrames +
			"Caused by: java.io.IOException: a\n" + javaFrames + "Caused by: java.net.UnknownHostException: db\n" + javaFrames,
			MarkedFatal, []string{"no start see above; caused by java.net.UnknownHostException: db (with stack trace)"}},
		{"Java, logged", "03:04:05.678 [main] ERROR shop.Main - Application run failed\n\njava.lang.IllegalStateException: no port\n" + javaFrames + "03:04:06.000 [hook] INFO shop.Pool - closed",
			LastError, []string{"no port (with stack trace)", "Application run failed"}},
		{"Java, fatal and then the exception", "[2030-01-02 03:04:05,678] FATAL Giving up (shop.Main)\njava.io.IOException: disk\n" + javaFrames,
			MarkedFatal, []string{"Giving up (shop.Main)", "disk (with stack trace)"}},
		{"Spring's report", "*****\nAPPLICATION FAILED TO START\n*****\n\nDescription:\n\nPort 8080 was in use.\n\nAction:\n\nFree it.",
			MarkedFatal, []string{"Port 8080 was in use."}},
		{"Python, chained", "INFO:root:up\n" + pythonFrames + "KeyError: 'A'\n\nDuring handling of the above exception, another exception occurred:\n\n" + pythonFrames + "api.Refused: (403)\nReason: Forbidden",
			LastError, []string{"api.Refused: (403) Reason: Forbidden; caused by KeyError: 'A' (with stack trace)"}},
		{"Python, a group", "  + Exception Group Traceback (most recent call last):\n  | ExceptionGroup: 1 task\n  +-+--- 1 ---\n    | KeyError: 'A'\n    +---",
			LastError, []string{"KeyError: 'A'; caused by ExceptionGroup: 1 task (with stack trace)"}},
		{"Rust, a panic", "thread 'main' (7) panicked at src/main.rs:4:9:\nno region\nstack backtrace:\n   0: shop::main\n             at ./src/main.rs:4:9\nnote: run with `RUST_BACKTRACE=full`",
			MarkedFatal, []string{"4:9: no region (with stack trace)"}},
		{"Rust, an error from main", working + "Error: cannot start\n\nCaused by:\n    0: reading settings\n    1: no such file", MarkedFatal, []string{"cannot start; caused by no such file"}},
		{"Node.js", "/app/a.js:1\nthrow e\n^\n\nTypeError: outer\n    at run (/app/a.js:1:7) {\n  [cause]: Error: inner\n      at run (/app/a.js:1:9)\n}\n\nNode.js v20.1.0",
			MarkedFatal, []string{"TypeError: outer; caused by Error: inner (with stack trace)"}},
		{".NET", "Unhandled exception. System.Exception: no start\n ---> System.IO.IOException: disk\n   at Shop.Run()\n   --- End of inner exception stack trace ---\n   at Shop.Main()",
			MarkedFatal, []string{"no start; caused by System.IO.IOException: disk (with stack trace)"}},
		{".NET's logger", "info: Shop[0]\n      up\ncrit: Shop[0]\n      no certificate", LastError, []string{"crit: Shop[0] no certificate"}},
		{"Ruby", "up\napp.rb:3:in `load': no key (KeyError)\n\tfrom app.rb:9:in `<main>'", LastError, []string{"no key (KeyError) (with stack trace)"}},
		{"Ruby, frames at the margin", "task aborted!\nStore::Unreachable: no route\n" + strings.Repeat("/app/store.rb:8:in `open'\n", nearby+1) + "Tasks: TOP => migrate",
			LastError, []string{"no route (with stack trace)"}},
		{"a native trace", "[worker] caught signal (SIGBUS)\n#0  0x1 in flush() at a.c:1\n#1  0x2 in on_error() at b.c:2", LastError, []string{"(SIGBUS) (with stack trace)"}},
		{"a Java VM's report", "#\n# A fatal error has been detected by the Java Runtime Environment:\n#\n#  SIGBUS (0x7)\n#\n# JRE version: 21\n# Problematic frame:\n# C  [libzip.so]\n#\n# An error report is saved\n#",
			MarkedFatal, []string{"Environment: SIGBUS (0x7) C [libzip.so]"}},
		{"Erlang", "2030-01-02 03:04:05.000001+00:00 [error] <0.9.0>   crasher:\n2030-01-02 03:04:05.000001+00:00 [error] <0.9.0>     exception exit: enospc\n" +
			"2030-01-02 03:04:05.000001+00:00 [error] <0.9.0>     links: []", LastError, []string{"crasher:; caused by exception exit: enospc"}},
		{"PostgreSQL with a prefix", "2030-01-02 03:04:05 UTC [9]: db=,host=FATAL:  bad owner\n+ sleep 1", MarkedFatal, []string{"bad owner"}},
		{"MongoDB", `{"t":{"$date":"2030-01-02T03:04:05Z"},"s":"E","msg":"no start","attr":{"error":"locked"}}`, LastError, []string{"2030-01-02T03:04:05Z ERROR no start: locked"}},
		{"Elixir", "** (KeyError) key :url not found\n\n    (shop 1.0.0) lib/shop.ex:3: Shop.start/2\nRuntime terminating during boot ({error,[]})", LastError, []string{":url not found (with stack trace)"}},
		{"an error that goes on below", "cannot read the settings:\n  line 3: no field colour", LastError, []string{"settings: line 3: no field colour"}},
		{"the same at the margin", "ERROR the provider failed with:\nno token", LastError, []string{"with: no token"}},
		{"a panic is no part of the error above", "ERROR the reply was:\npanic: no body", MarkedFatal, []string{"panic: no body", "the reply was:"}},
		{"C++", "terminate called after throwing an instance of 'std::runtime_error'\n  what():  bad map", MarkedFatal, []string{"what():  bad map"}},
		{"nginx", "2030/01/02 03:04:05 [emerg] 1#1: no upstream\nnginx: [emerg] no upstream", MarkedFatal, []string{"1#1: no upstream"}},
		{"PostgreSQL", "2030-01-02 03:04:05.678 UTC [9] FATAL:  no such role\n2030-01-02 03:04:06.678 UTC [1] LOG:  checkpoint starting\n" +
			"2030-01-02 03:04:07.678 UTC [1] PANIC:  disk full", MarkedFatal, []string{"disk full", "no such role"}},
		{"shell", "+ cp error.conf /etc\ncp: cannot stat 'error.conf'\ncleaning up", LastError, []string{"cannot stat 'error.conf'"}},
		{"pino", `{"level":60,"msg":"no start","err":{"message":"refused"}}`, MarkedFatal, []string{"FATAL no start: refused"}},
		{"structlog", `{"event":"no start","level":"critical","exception":"Traceback (most recent call last):\n  File \"a\"\nKeyError: 1"}`,
			LastError, []string{"no start: KeyError: 1 (with stack trace)"}},
		{"Rust's tracing", `{"level":"ERROR","fields":{"message":"no start"}}`, LastError, []string{"ERROR no start"}},
		{"Elastic's keys", `{"log.level":"error","message":"no start"}`, LastError, []string{"ERROR no start"}},

		{"quoted, then work", "F0102 03:04:05.000001 1 a.go:1] timed out\n" + much + "W0102 03:04:09.000001 1 l.go:1] leader election lost",
			MarkedFatal, []string{"lost caller=l.go:1"}},
		{"quoted at the very end", "E0102 03:09:00.000001 1 a.go:1] the installer wrote:\nF0102 03:04:05.000001 1 b.go:1] timed out",
			LastError, []string{"wrote: caller=a.go:1"}},
		{"a new year is no quotation", "I1231 23:59:59.000001 1 a.go:1] up\nF0101 00:00:01.000001 1 b.go:1] down", MarkedFatal, []string{"down caller=b.go:1"}},
		{"echoes of an error", "level=error msg=\"no disk\"\nlevel=error msg=watch error=\"context canceled\"", LastError, []string{"no disk"}},
		{"an error that only announces the exit", "03:04:05 [ERROR] cannot lock the data\n03:04:05 [ERROR] Aborting", LastError, []string{"the data", "Aborting"}},
		{"advice at the level of an error", "ERROR [cli] port in use\nERROR [cli] For more details, pass -v", LastError, []string{"port in use"}},
		{"advice after its own error", "ERROR [db] slow\nERROR [cli] Port in use. For more details, pass -v", LastError, []string{"pass -v", "slow"}},
		{"a failure passed upwards", "[ERROR] bad page 7\n[ERROR] Failed to initialize the store\n[ERROR] Server startup failed.", LastError, []string{"bad page 7", "the store", "startup failed."}},
		{"a failed start with its reason", "[ERROR] slow\n[ERROR] Failed to start: port in use", LastError, []string{"port in use", "slow"}},
		{"a count of errors", "[ALERT] line 4: no such backend\n[ALERT] Errors found in the settings.", LastError, []string{"no such backend", "the settings."}},
		{"a warning, and a script's summary", "[WARNING] cannot find an address\n[WARNING] Terminating\nThe agent failed to start", LastError, []string{"an address", "failed to start"}},
		{"a summary with no reason near it", "level=error msg=hiccup\n" + strings.Repeat(working, mostCauses) + "The agent failed to start", MarkedFatal, []string{"failed to start", "hiccup"}},
		{"a launcher's last words", "Unrecognized option -x\nError: Could not create the VM.\nError: The program will exit.", LastError, []string{"option -x", "the VM.", "will exit."}},
		{"a signal in a field", "level=info msg=\"Received a signal\" signal=terminated\nlevel=info msg=draining", StopSignal, []string{"signal=terminated"}},
		{"Go, killed by a signal", working + "SIGSEGV: segmentation violation\nPC=0x1\n\n" + trace + "rax 0x0", MarkedFatal, []string{"violation", "drop.go:41"}},
		{"echoes of a signal", sigterm + "F0102 03:04:06.000001 1 b.go:1] server exited", StopSignal, []string{"controller. caller=cmd.go:1", "exited caller=b.go:1"}},
		{"a failure of its own after a signal", sigterm + "panic: close of closed channel", MarkedFatal, []string{"closed channel"}},
		{"caches", "level=error msg=\"no matches for kind\"\n" + strings.Repeat(working, 2*lastWords) + "level=error msg=\"Could not wait for Cache to sync\"\n" +
			`level=error msg="problem running manager" error="failed to wait for caches to sync"`, MarkedFatal, []string{"caches to sync", "for kind"}},
		{"an old error", "level=error msg=hiccup\n" + much, LastError, []string{"hiccup", "synced"}},
		{"no error", "up\nREGION is empty\n\n", LastLine, []string{"REGION is empty"}},
		{"nothing", "\n", MarkedFatal, nil},
	} {
		for form, decorate := range map[string]func(string) string{
			"plain":  func(line string) string { return line },
			"timed":  func(line string) string { return "2030-01-02T03:04:05.123456789Z " + line },
			"colour": func(line string) string { return "\x1b[31m" + line + "\x1b[0m" },
		} {
			t.Run(c.name+"/"+form, func(t *testing.T) {
				lines := split(c.log)
				for i := range lines {
					lines[i] = decorate(lines[i])
				}
				checkInvariants(t, lines, web)
				d := Read(lines, Subject{}, true)
				got := texts(d.Fatal)
				matches := d.Basis == c.basis && len(got) == len(c.ends)
				for i := 0; matches && i < len(got); i++ {
					matches = strings.HasSuffix(got[i], c.ends[i])
				}
				if !matches {
					t.Errorf("got basis %d and %q\nwant %d and the ends %q", d.Basis, got, c.basis, c.ends)
				}
			})
		}
	}
}

func TestARunningProcessHasNoFatalLine(t *testing.T) {
	for _, log := range []string{
		working + pythonFrames + "KeyError: 'A'",
		working + "Exception in thread \"pool-1\" java.io.IOException: reset\n" + javaFrames,
		"2030-01-02 03:04:05.678 UTC [9] FATAL:  no such role\n" + strings.Repeat(working, mostWork+1),
		"up\nwill retry after a FATAL reply",
	} {
		if fatal := Read(split(log), Subject{}, false).Fatal; len(fatal) > 0 {
			t.Errorf("%q leads %q", texts(fatal), log)
		}
	}
}
