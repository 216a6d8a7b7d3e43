package cluster

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // Kubeconfigs that kubectl accepts may name it.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/paths"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/version"
)

// Connection says how to reach a cluster. Nothing else is consulted: not KUBECONFIG, the home
// folder, localhost or in-cluster credentials. A kubeconfig wins over Host and its credentials.
type Connection struct {
	ConfigPaths                              []string
	Context, ContextCluster, ContextAuthInfo string

	Host                      string
	Token, Username, Password string
	Insecure                  bool
	// These three are PEM, or base64 of PEM.
	CACertificate, ClientCertificate, ClientKey string
	Exec                                        *Exec

	TLSServerName, ProxyURL string
}

// Exec is a credential plugin.
type Exec struct {
	APIVersion, Command string
	Args                []string
	Env                 map[string]string
}

type client struct {
	rest      *rest.RESTClient
	metadata  metadata.Interface
	server    string
	namespace string
}

func (c Connection) open(log func(context.Context, string)) (*client, error) {
	config, namespace, err := c.config()
	if err != nil {
		return nil, err
	}
	config.UserAgent = "kubeapply/" + version.Number
	config.QPS = -1 // Options.Concurrency is the one limit.
	config.WarningHandler = rest.NoWarnings{}
	config.ServerName = cmp.Or(c.TLSServerName, config.ServerName)
	if c.ProxyURL != "" {
		proxy, err := url.Parse(c.ProxyURL)
		if err != nil || proxy.Host == "" {
			return nil, errors.New("proxy_url is not a URL such as http://proxy:3128")
		}
		config.Proxy = http.ProxyURL(proxy)
	}
	if log != nil {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return loggingTransport{next, log} })
	}

	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("the connection's certificates or credentials cannot be used: %w", err)
	}
	opened := &client{server: serverAddress(config.Host), namespace: namespace}
	if opened.rest, err = rest.UnversionedRESTClientForConfigAndClient(dynamic.ConfigFor(config), httpClient); err != nil {
		return nil, err
	}
	opened.metadata, err = metadata.NewForConfigAndClient(config, httpClient)
	return opened, err
}

func (c Connection) config() (config *rest.Config, namespace string, err error) {
	switch {
	case len(c.ConfigPaths) > 0:
		return c.fromKubeconfig()
	case c.Host != "":
		config, err = c.direct()
		return config, "default", err
	}
	return nil, "", errors.New("no cluster is configured: set host, with its credentials, or config_path in the provider block")
}

func (c Connection) fromKubeconfig() (*rest.Config, string, error) {
	rules := &clientcmd.ClientConfigLoadingRules{}
	var missing []error
	for _, path := range c.ConfigPaths {
		if rest, inHome := strings.CutPrefix(filepath.ToSlash(path), "~/"); inHome {
			home, err := os.UserHomeDir()
			if err != nil {
				return nil, "", fmt.Errorf("kubeconfig %s: %w", path, err)
			}
			path = filepath.Join(home, rest)
		}
		if _, err := os.Stat(path); err != nil {
			missing = append(missing, fmt.Errorf("kubeconfig %s: %w", path, paths.Cause(err)))
		}
		rules.Precedence = append(rules.Precedence, path)
	}
	// As with kubectl, a list may name files that do not exist.
	if len(missing) == len(c.ConfigPaths) {
		return nil, "", errors.Join(missing...)
	}
	fail := func(err error) (*rest.Config, string, error) {
		return nil, "", fmt.Errorf("kubeconfig %s: %w", strings.Join(c.ConfigPaths, ", "), err)
	}
	merged, err := rules.Load()
	if err != nil {
		return fail(err)
	}
	overrides := &clientcmd.ConfigOverrides{Context: clientcmdapi.Context{Cluster: c.ContextCluster, AuthInfo: c.ContextAuthInfo}}
	loader := clientcmd.NewNonInteractiveClientConfig(*merged, c.Context, overrides, rules)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("it selects no cluster; set its current-context, or name a context")
	}
	if err != nil {
		return fail(err)
	}
	if c.Host != "" && serverAddress(c.Host) != serverAddress(config.Host) {
		return fail(fmt.Errorf("it names the server %s, but host is %s; set only one of config_path and host",
			serverAddress(config.Host), serverAddress(c.Host)))
	}
	namespace, _, err := loader.Namespace()
	return config, namespace, err
}

func (c Connection) direct() (*rest.Config, error) {
	config := &rest.Config{Host: withScheme(c.Host), BearerToken: strings.TrimSpace(c.Token), Username: c.Username, Password: c.Password}
	config.Insecure = c.Insecure
	var errs [4]error
	if strings.ContainsAny(config.BearerToken, "\r\n") {
		errs[3] = errors.New("token holds a line break; give the token alone")
	}
	if !c.Insecure {
		config.CAData, errs[0] = readPEM("cluster_ca_certificate", c.CACertificate)
	}
	config.CertData, errs[1] = readPEM("client_certificate", c.ClientCertificate)
	config.KeyData, errs[2] = readPEM("client_key", c.ClientKey)
	if c.Exec != nil {
		config.ExecProvider = &clientcmdapi.ExecConfig{
			APIVersion: c.Exec.APIVersion, Command: c.Exec.Command, Args: c.Exec.Args,
			InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		}
		for _, name := range slices.Sorted(maps.Keys(c.Exec.Env)) {
			config.ExecProvider.Env = append(config.ExecProvider.Env, clientcmdapi.ExecEnvVar{Name: name, Value: c.Exec.Env[name]})
		}
	}
	return config, errors.Join(errs[:]...)
}

func readPEM(name, text string) ([]byte, error) {
	const header = "-----BEGIN"
	if text == "" || strings.Contains(text, header) {
		return []byte(text), nil
	}
	decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil || !strings.Contains(string(decoded), header) {
		return nil, fmt.Errorf("%s is neither PEM nor base64 of PEM; for a file, use file()", name)
	}
	return decoded, nil
}

// withScheme allows the bare address that GKE returns.
func withScheme(host string) string {
	if strings.Contains(host, "://") {
		return host
	}
	return "https://" + host
}

// serverAddress spells equal addresses equally.
func serverAddress(host string) string {
	address, err := url.Parse(withScheme(host))
	if err != nil {
		return host
	}
	port := cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
	return address.Scheme + "://" + net.JoinHostPort(strings.ToLower(address.Hostname()), port) + strings.TrimRight(address.Path, "/")
}

type loggingTransport struct {
	next http.RoundTripper
	log  func(context.Context, string)
}

func (t loggingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	start := time.Now()
	response, err := t.next.RoundTrip(request)
	outcome := fmt.Sprint(err)
	if err == nil {
		outcome = response.Status
	}
	t.log(request.Context(), fmt.Sprintf("%s %s: %s in %s", request.Method, request.URL.RequestURI(), outcome, time.Since(start).Round(time.Millisecond)))
	return response, err
}
