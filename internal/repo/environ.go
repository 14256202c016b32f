package repo

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Environ returns the variables of this process that decide which git runs, and which
// repositories it will read. Of the settings given in variables, it keeps only git's
// safe.* ones: the others may hold credentials.
func Environ() []string {
	var env []string
	names := []string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "SUDO_UID", "DEVELOPER_DIR"}
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // usually not set
	kept := 0
	for i := range min(count, len(os.Environ())) {
		key, value := os.Getenv(fmt.Sprint("GIT_CONFIG_KEY_", i)), os.Getenv(fmt.Sprint("GIT_CONFIG_VALUE_", i))
		if strings.HasPrefix(strings.ToLower(key), "safe.") {
			env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", kept, key))
			env = append(env, fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", kept, value))
			kept++
		}
	}
	if kept > 0 {
		env = append(env, fmt.Sprint("GIT_CONFIG_COUNT=", kept))
	}
	return env
}
