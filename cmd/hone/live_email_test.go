//go:build live

package main

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"hone/facades/email/emailtest"
)

const dovecotConfig = `
base_dir = DIR/run
state_dir = DIR/state
log_path = DIR/dovecot.log
protocols = imap
listen = 127.0.0.1
ssl_cert = <DIR/server.pem
ssl_key = <DIR/server.pem
auth_failure_delay = 0
mail_location = maildir:DIR/mail/box
mail_max_userip_connections = 100
passdb {
  driver = passwd-file
  args = DIR/users
}
userdb {
  driver = static
  args = uid=nobody gid=nogroup home=DIR/mail
}
service auth {
  unix_listener DIR/auth {
    mode = 0666
  }
}
service imap-login {
  inet_listener imap {
    port = PORT0
  }
  inet_listener imaps {
    port = PORT1
  }
}
`

// Postfix has no queue manager and no delivery agent. It passes each mail to the test's server while the client waits.
const postfixConfig = `
compatibility_level = 3.6
queue_directory = DIR/queue
data_directory = DIR/data
maillog_file = DIR/postfix.log
maillog_file_prefixes = DIR
myhostname = ` + emailtest.AuthServID + `
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mydestination =
alias_maps =
default_transport = error
smtpd_peername_lookup = no
smtpd_proxy_filter = SINK
smtpd_reject_unlisted_recipient = no
smtpd_relay_restrictions = permit_sasl_authenticated, reject
smtpd_sasl_auth_enable = yes
smtpd_sasl_type = dovecot
smtpd_sasl_path = DIR/auth
smtpd_tls_security_level = encrypt
smtpd_tls_chain_files = DIR/server.pem
`

const postfixServices = `
127.0.0.1:PORT2 inet n - n - - smtpd
127.0.0.1:PORT3 inet n - n - - smtpd -o smtpd_tls_wrappermode=yes
rewrite unix - - n - - trivial-rewrite
proxymap unix - - n - - proxymap
anvil unix - - n - 1 anvil
tlsmgr unix - - n 1000? 1 tlsmgr
postlog unix-dgram n - n - 1 postlogd
`

// startMailServers runs Dovecot and Postfix on loopback. It returns their addresses with TLS from the first byte too.
func startMailServers(t *testing.T) (f fakeEmail, imaps, smtps string) {
	for _, program := range []string{"dovecot", "postfix"} {
		if _, err := exec.LookPath(program); err != nil || os.Getuid() != 0 {
			t.Skip("this needs root, Dovecot 2.3 and Postfix")
		}
	}
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	server, certificate := loopbackCertificate(t)
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	must(err)
	dir, err := os.MkdirTemp("", "mail") // short enough for sockets, and open to the servers' own users
	must(err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	addresses, names := freeAddresses(t, 4), []string{"DIR", dir}
	for i, address := range addresses {
		names = append(names, fmt.Sprint("PORT", i), strings.TrimPrefix(address, "127.0.0.1:"))
	}
	f = startEmail(t, emailtest.Options{IMAP: addresses[0]})
	f.submit, f.env = "starttls://"+addresses[2], []string{"SSL_CERT_FILE=" + certificate}
	fill := strings.NewReplacer(append(names, "SINK", f.SMTP)...)
	for name, text := range map[string]string{
		"dovecot.conf": fill.Replace(dovecotConfig), "main.cf": fill.Replace(postfixConfig), "master.cf": fill.Replace(postfixServices),
		"users":      emailtest.Address + ":{PLAIN}" + emailtest.Password + "\n",
		"server.pem": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})) + string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
	} {
		must(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	const prepare = `cd "$0" && chmod 755 . && install -d -o nobody mail && install -d -o postfix data && install -d -o postfix queue/pid queue/private queue/public`
	must(exec.Command("sh", "-c", prepare, dir).Run())
	daemons, err := exec.Command("postconf", "-c", dir, "-h", "daemon_directory").Output()
	must(err)
	for _, cmd := range []*exec.Cmd{
		exec.Command("dovecot", "-F", "-c", dir+"/dovecot.conf"), exec.Command(strings.TrimSpace(string(daemons))+"/master", "-d", "-c", dir),
	} {
		cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setpgid: true}
		must(cmd.Start())
		t.Cleanup(func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM); _ = cmd.Wait() })
	}
	t.Cleanup(func() {
		if t.Failed() {
			logs, _ := exec.Command("tail", dir+"/dovecot.log", dir+"/postfix.log").CombinedOutput()
			t.Log(string(logs))
		}
	})
	for _, address := range addresses {
		must(eventually(func() bool {
			conn, err := net.Dial("tcp", address)
			return err == nil && conn.Close() == nil
		}))
	}
	return f, "tls://" + addresses[1], "tls://" + addresses[3]
}

func TestLiveEmailScenarios(t *testing.T) {
	runMessengerScenarios(t, func(t *testing.T) fakeMessenger {
		f, _, _ := startMailServers(t)
		return f
	})
}

func TestLiveEmailSetUp(t *testing.T) {
	f, imaps, smtps := startMailServers(t)
	setUpEmail(t, f, imaps, smtps)
}
