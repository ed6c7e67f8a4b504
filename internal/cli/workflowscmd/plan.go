package workflowscmd

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fresnel/fresnel/internal/cli/formatflag"
	"github.com/fresnel/fresnel/internal/reload"
	"github.com/fresnel/fresnel/internal/tabular"
	"github.com/fresnel/fresnel/internal/when"
	"github.com/fresnel/fresnel/internal/workflows"
	"github.com/fresnel/fresnel/internal/workflows/store"
)

const assumption = "scheduled workflows run on with today's figures, no other runs, and nothing is mended, told or done until then"

func (o options) newPlan() *cobra.Command {
	cmd := &cobra.Command{Use: "plan", Short: "Print what would happen, when and why, the most pressing first. It changes nothing", Args: cobra.NoArgs}
	policy := cmd.Flags().String("policy", "", "judge by the document in this `file` or URL, not by the guard's")
	later := cmd.Flags().String("at", "", "judge at a later `time`, such as 30d or 2027-03-01, assuming that "+assumption)
	owner := cmd.Flags().String("owner", "", "only the workflows that this `person` owns")
	columns := []tabular.Column{
		{Name: "workflow"}, {Name: "owner"}, {Name: "tier", Kind: tabular.Number}, {Name: "action"}, {Name: "rule"}, {Name: "standing"}, {Name: "time"}, {Name: "reason"},
	}
	return formatflag.Printing(cmd, columns, func(cmd *cobra.Command, _ []string) (rows [][]string, _ error) {
		err := o.use(cmd, func(v *store.View) error {
			if v.Status.Judged.IsZero() {
				why := cmp.Or(strings.Join(v.Troubles(), ". "), "Wait for the first to finish")
				return errors.New(tabular.Escape(fmt.Sprintf("no cycle of %s has had all its facts, so there is no plan yet. %s", v.Receiver, why)))
			}
			at, err := when.Ahead(cmp.Or(strings.TrimSpace(*later), "now"), v.Now)
			if err != nil {
				return fmt.Errorf("--at %q %w", *later, err)
			} else if at.Before(v.Now) {
				return fmt.Errorf("--at %q is %s, which has passed: the facts of the past are not kept", *later, stamp(at))
			}
			if *policy != "" {
				if v.Policy, err = reload.Read(cmd.Context(), *policy, workflows.ParsePolicy); err != nil {
					return fmt.Errorf("--policy: %w", err)
				}
			}
			if introduce(cmd, v); at.After(v.Now) {
				note(cmd, "Judged at %s, assuming that %s.", stamp(at), assumption)
			}
			plan, err := v.Plan(cmd.Context(), *owner, at)
			for _, p := range plan {
				rows = append(rows, []string{p.Workflow, p.Owner, strconv.Itoa(p.Tier), p.Deed(), string(p.Rule), p.Outlook.String(), stamp(p.At), p.Reason})
			}
			return err
		})
		return rows, err
	})
}
