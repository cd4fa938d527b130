package search

import (
	"strings"
)

// Allergy is the gravest kind of constraint.
const Allergy = 2

// Constraint says whether a text names something that any advice may have to respect: 0 if it
// does not, 1 for such as a diet, an illness or a disability, or Allergy.
func Constraint(text string) int {
	text = " " + strings.ToLower(strings.ReplaceAll(text, "’", "'"))
	switch {
	case HasPiece(text, "allerg|anaphyla|epipen|аллерг|alerg|alérg|过敏|過敏|アレルギ"):
		return Allergy
	case HasPiece(text, constraints):
		return 1
	}
	return 0
}

// constraints are parts of words. A space stands where a word must begin or end.
const constraints = "intoleran|celiac|coeliac|gluten|lacto|dairy|diabet|vegan|vegetari|pescatari|pescetari|halal|kosher|" +
	" dietary|pregnan|breastfeed|wheelchair|asthma|epilep|medication|blood thinner|blood pressure|warfarin|insulin|pacemaker| sober|teetotal|" +
	" deaf|'m blind|am blind|r-blind|rblind|'t eat|not eat|never eat|'t drink|not drink|never drink|can't have|cannot have|makes me sick|makes me ill|" +
	"непереносим|глютен|лактоз|диабет|веган|вегетариан|халял|кошер|беремен|астм|эпилеп|инвалид|не ем |не пью|мне нельзя|" +
	"unverträglich|zöliakie|laktos|koscher|schwanger|rollstuhl|medikament|esse kein|trinke kein|vertrage kein|" +
	"celíac|embarazada|silla de ruedas| asma|medicaci|no como |no puedo comer|no bebo|" +
	"不耐|糖尿病|素食|吃素|清真|怀孕|哮喘|轮椅|不能吃|不吃|ベジタリアン|ビーガン|ヴィーガン|ハラール|妊娠|喘息|車椅子|食べられ"
