package redistool_test

import (
	"context"
	"errors"
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// eventually bounds waits that take milliseconds on an idle machine.
const eventually = 30 * time.Second

// redisServer is a real Redis on a loopback port.
type redisServer struct {
	addr string
	args []string
	cmd  *exec.Cmd
}

func freePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func startRedis(t testing.TB, args ...string) *redisServer {
	t.Helper()
	if _, err := exec.LookPath("redis-server"); err != nil {
		t.Skip("redis-server is not on PATH; .ci/run installs it")
	}
	port, dir := freePort(t), t.TempDir()
	s := &redisServer{
		addr: "127.0.0.1:" + port,
		args: append([]string{"--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", dir, "--logfile", filepath.Join(dir, "log")}, args...),
	}
	s.start(t)
	t.Cleanup(s.kill)
	return s
}

func (s *redisServer) start(t testing.TB) {
	t.Helper()
	s.cmd = exec.Command("redis-server", s.args...)
	require.NoError(t, s.cmd.Start())
	until(t, func() bool {
		conn, err := net.Dial("tcp", s.addr)
		return err == nil && conn.Close() == nil
	})
	client := s.client(t)
	until(t, func() bool { return client.Ping(context.Background()).Err() == nil })
}

func (s *redisServer) kill() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait()
}

// client has go-redis's default options, under which a context does not interrupt a read.
func (s *redisServer) client(t testing.TB) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: s.addr})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// startCluster returns a client of a one-node cluster, which refuses scripts whose keys span slots as any cluster does.
func startCluster(t testing.TB) *redis.ClusterClient {
	t.Helper()
	s := startRedis(t, "--cluster-enabled", "yes", "--cluster-port", freePort(t), "--cluster-announce-ip", "127.0.0.1")
	node := s.client(t)
	require.NoError(t, node.ClusterAddSlotsRange(t.Context(), 0, 16383).Err())
	until(t, func() bool { return errors.Is(node.Get(context.Background(), "probe").Err(), redis.Nil) })
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{s.addr}})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func until(t testing.TB, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, eventually, 10*time.Millisecond)
}
