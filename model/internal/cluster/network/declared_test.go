package network

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
)

func declaredOf(t interface{ Fatal(...any) }, c corev1.Container) string {
	spec, err := json.Marshal(corev1.PodSpec{Containers: []corev1.Container{c}})
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, d := range declaredIn(gjson.ParseBytes(spec), "shop") {
		found = append(found, d.String()+map[bool]string{true: "?"}[d.Guess])
	}
	return strings.Join(found, " ")
}

func variables(pairs ...string) (c corev1.Container) {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		c.Env = append(c.Env, corev1.EnvVar{Name: name, Value: value})
	}
	return c
}

func TestDeclaredAddresses(t *testing.T) {
	command := func(words ...string) corev1.Container { return corev1.Container{Command: words} }
	for _, c := range []struct {
		corev1.Container
		want string
	}{
		{variables("DATABASE_URL=postgres://app:s3cret@db.data.svc.cluster.local/orders?sslmode=disable"), "db.data.svc.cluster.local:5432"},
		{variables("SPRING_DATASOURCE_URL=jdbc:mysql://mysql:3307/crm"), "mysql:3307"},
		{variables("MONGO=mongodb://u:p@m-0.m:27017,m-1.m/db"), "m-0.m:27017 m-1.m:27017"},
		{variables("KAFKA_BROKERS=kafka-0.kafka:9092,kafka-1.kafka:9092"), "kafka-0.kafka:9092 kafka-1.kafka:9092"},
		{variables("DB_HOST=pg", "CACHE_HOST=redis", "DB_PORT=5433"), "pg:5433 redis?"},
		{variables("NAME=pg", "TARGET=dns:///$(NAME).data:50051"), "pg.data:50051"},
		{variables("DSN=app:hunter2@tcp(mysql:3306)/db"), "mysql:3306"},
		{variables("CONN=host=pg port=5432 password=two words:99"), "pg:5432"},
		{variables("CACHE=10.96.0.7:6379"), "10.96.0.7:6379?"},
		{command("sh", "-c", "until nc -z -w 2 rabbitmq 5672; do sleep 1; done"), "rabbitmq:5672"},
		{command("pg_isready", "-h", "pg", "-p", "5432"), "pg:5432"},
		{command("app", "--upstream=http://api.edge/v1", "--listen=web:8080", "-u", "admin:1234"), "api.edge:80"},
		{variables("API=https://api.example.com", "BUCKET=s3://backups/x", "SELF=http://localhost:80", "IMAGE=postgres:16", "MODE=fast"), ""},
		{variables("PASSWORD=abc:1234", "BASIC_AUTH=admin:1234", "API_TOKEN=http://abc", "HOST=0.0.0.0", "PORT=80"), ""},
	} {
		if got := declaredOf(t, c.Container); got != c.want {
			t.Errorf("%v%v: got %q, want %q", c.Env, c.Command, got, c.want)
		}
	}
}

func TestNoPartOfAPasswordIsKept(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"zq", "zq:1234", "@", "/", "?", "#", ":", ",", ";", "=", "://", ".svc"}), 1, 6).Draw(t, "password"), "")
		form := rapid.SampledFrom([]string{"URL=amqp://zq:%s@broker:5672/", "DSN=zq:%s@tcp(db:3306)/x", "DB_PASSWORD=%s", "CONN=Server=db;Password=%s",
			`SETTINGS={"db":"pg:5432","password":"%s"}`, "SETTINGS=password: '%s'"}).Draw(t, "form")
		if got := declaredOf(t, variables(fmt.Sprintf(form, password))); strings.Contains(got, "zq") || strings.Contains(got, "1234") {
			t.Fatalf("it keeps %q", got)
		}
	})
}
