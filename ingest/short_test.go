package ingest

import (
	"flag"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// shortTests are the tests with a database that -short keeps: a few for each subject.
var shortTests = []string{
	"TestTableDependsOnFilesNotOnHistory",
	"TestHistoryWithErasuresEndsAsTheModelSays",
	"TestHistoryOfDeliveriesAndSnapshotsEndsAsTheModelSays",
	"TestDumpsOfEarlierReleasesUpgradeWithNothingReadOrLost",
	"TestOverwriteReplacesExactlyThatFilesRows",
	"TestClearedEntriesReloadAndNothingDoubles",
	"TestOlderVersionLosesAndReturnsAfterItsFileExpired",
	"TestRejectedFileKeepsItsRowsAndStopsNoOther",
	"TestVanishedFileKeepsItsRowsUntilPurged",
	"TestTimezoneDecidesTheDayAndTheMonth",
	"TestBadRowListsEveryReasonAndItsRecordAsRead",
	"TestSummaryIsRewrittenOnlyOnTheDaysTouched",
	"TestChangedRuleReloadsThePresentFiles",
	"TestHandleEventLoadsOnlyTheNamedFileAndOnlyOnce",
	"TestDryRunPredictsTheSyncAndLeavesNoTrace",
	"TestExplainGivesTheReasonForEachVersion",
	"TestOneRecordSuppliesAnOrdersItems",
	"TestKeepMissingCarriesFormerContents",
}

// skipMostIfShort spares the tests that -run picks.
func skipMostIfShort(t *testing.T) {
	t.Helper()
	if flag.Lookup("test.run").Value.String() == "" {
		testrig.SkipIfShort(t, shortTests...)
	}
}
