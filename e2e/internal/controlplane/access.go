package controlplane

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
)

const (
	certificateFile = "server.crt"
	keyFile         = "server.key"
	tokenFile       = "tokens.csv"
	admin           = "admin"
)

// Access is one context of a kubeconfig.
type Access struct {
	Context, Namespace string
	Server             string
	Authority          []byte
	Token              string
	// Plugin is the path of an exec credential plugin, to be used in place of Token.
	Plugin string
}

// Admin is access with every right.
func (c *ControlPlane) Admin() Access { return c.As(admin) }

// As is the access of one of Options.Users.
func (c *ControlPlane) As(user string) Access {
	return Access{Context: c.context, Server: "https://" + c.apiAddress, Authority: c.authority, Token: c.tokens[user]}
}

func (c *ControlPlane) writeCredentials(users []string) error {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	c.authority, c.tokens = certificate, map[string]string{admin: rand.Text()}
	table := fmt.Appendf(nil, "%s,%s,%[2]s,system:masters\n", c.tokens[admin], admin)
	for _, user := range users {
		c.tokens[user] = rand.Text()
		table = fmt.Appendf(table, "%s,%s,%[2]s\n", c.tokens[user], user)
	}
	return errors.Join(
		os.WriteFile(c.path(certificateFile), certificate, 0o600),
		os.WriteFile(c.path(keyFile), key, 0o600),
		os.WriteFile(c.path(tokenFile), table, 0o600),
	)
}

// Client returns an unthrottled JSON client that takes absolute paths.
func (a Access) Client() (*rest.RESTClient, error) {
	statuses := runtime.NewScheme()
	metav1.AddToGroupVersion(statuses, schema.GroupVersion{Version: "v1"})
	return rest.UnversionedRESTClientFor(&rest.Config{
		Host:            a.Server,
		BearerToken:     a.Token,
		TLSClientConfig: rest.TLSClientConfig{CAData: a.Authority},
		ContentConfig:   rest.ContentConfig{NegotiatedSerializer: serializer.NewCodecFactory(statuses).WithoutConversion()},
		UserAgent:       "kubectl",
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	})
}

// WriteKubeconfig writes a kubeconfig whose current context is the first.
func WriteKubeconfig(path string, current Access, others ...Access) error {
	config := api.NewConfig()
	config.CurrentContext = current.Context
	for _, access := range append([]Access{current}, others...) {
		user := &api.AuthInfo{Token: access.Token}
		if access.Plugin != "" {
			user = &api.AuthInfo{Exec: &api.ExecConfig{
				APIVersion:      "client.authentication.k8s.io/v1",
				Command:         access.Plugin,
				InteractiveMode: api.IfAvailableExecInteractiveMode,
			}}
		}
		name := access.Context
		config.AuthInfos[name] = user
		config.Clusters[name] = &api.Cluster{Server: access.Server, CertificateAuthorityData: access.Authority}
		config.Contexts[name] = &api.Context{Cluster: name, AuthInfo: name, Namespace: access.Namespace}
	}
	return clientcmd.WriteToFile(*config, path)
}
