package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"huddle/internal/cli/demo"
	"huddle/internal/config"
	"huddle/internal/proc"
)

func (a *app) demoCommand() *cobra.Command {
	var check, fast, noOpen, noModel bool
	c := &cobra.Command{
		Use:     "demo",
		GroupID: "Set up",
		Short:   "See Huddle at work in a throw-away repository, with no key",
		Long: "Play a short story with scripted agents against a real hub, and then serve a sandbox in which you\n" +
			"type as two agents. It all happens in a temporary folder. Of your own settings only the model's\n" +
			"are used, and only by the sandbox.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := untilSignalled(cmd.Context())
			defer stop()
			// A write to a closed pipe must fail rather than kill, so that the demo clears up.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			program, err := os.Executable()
			if err != nil {
				return err
			}
			terminal := a.width() > 0
			opts := demo.Options{Program: program, Screen: demo.Screen{
				Out:    a.out,
				Width:  a.width(),
				Colour: terminal && wantsColour(),
				Paced:  terminal && !fast && !check,
			}}
			if check {
				return demo.Check(ctx, opts)
			}
			if terminal && !noOpen {
				opts.Browse = proc.Browse
			}
			if !noModel {
				opts.Model = a.modelSettings
			}
			return demo.Run(ctx, opts)
		},
	}
	c.Flags().BoolVar(&check, "check", false,
		"only play the story, with no pauses, and fail if an expected alert is missing")
	c.Flags().BoolVar(&fast, "fast", false, "play the story with no pauses")
	c.Flags().BoolVar(&noOpen, "no-open", false, "only print the sandbox's link")
	c.Flags().BoolVar(&noModel, "no-model", false, "use no model in the sandbox, even if one is configured")
	return c
}

func (a *app) modelSettings() (config.Model, error) {
	home, err := a.home()
	if err != nil {
		return config.Model{}, err
	}
	settings, err := config.Load(home)
	return settings.Model, err
}
