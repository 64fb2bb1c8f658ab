"""The forms that an expression can take, by kind and by family.

Kinds: n a whole number, q any number, s a number from 0 to 3, t a test, c a colour, g a key of `gear`, w a row
of it, r a record, P a list of two or more numbers, L any list of numbers, O an open-ended roll, o an ordered
outcome, D a deck of numbers, H a hand of cards with suits, Y a pool of symbol dice.

In a form, `@n` is an expression of that kind; `@n~` one with no roll; `@n$a` one that may use the new name
`$a`. `&n` is a variable, the same throughout the form (`&Q` is a second `&P`, `&f` a face, `&i` a position).
`«a¦b»` is one or the other. A leading `6:` says in how many ways the form itself can fall.
"""

SIGN = "«<¦<=¦>¦>=¦==¦!=»"
FACE = "«1¦2¦2¦3¦3¦4»"
_EACH = "for $a in &P"
_AGAIN = "«($a if $a > 1 else d3)¦$a + d2¦d2¦d($a + 1)¦@n$a»"
_COUNT = "count($b for $b in &P where $b == $a)"
_THEIRS = "count($b for $b in &Q where $b == $a)"
_PAIRS = "$a in 1..count(&P), $b in «1¦$a + 1¦$a»..count(&P) where «$a < $b and ¦$a != $b and ¦»"
_SOME = f"count($a {_EACH} where $a «== 1¦> 2¦in &Q»)"

FORMS = {
    "n": {
        "core": """
            (@n «+¦+¦-» @n)
            (@n «+¦+¦-» @n)
            (@n «*¦×» «2¦-1¦3¦@s»)
            (@n «//¦mod¦%» «2¦3¦-2»)
            «min¦max»(@n, @n)
            (@n if @t else @n)
            «abs(@n)¦(-@n)¦(+@n)»
            «floor¦ceil¦round»(@q)
            (@s «^¦**» «2¦0¦@s»)
            2: d2
            3: «d3¦dF¦d{0,1,1,3}¦d{-1,2,5}¦2d2»
            4: d4
            6: d6
        """,
        "dice": f"""
            5: «2d3¦2dF¦3d2¦2d{{0,1,2}}»
            7: «3¦4»d3«kh¦kl¦dh¦dl¦k¦d»«1¦2¦0¦5»
            6: 2d4«kh¦kl¦dl¦kh(@s)¦dl(@s)»
            7: «¦2»d4«ro¦rr»«<=2¦1¦>3¦==2¦<(@s)»
            4: 3d4cs{SIGN}«2¦3¦(@s)»
            3: 3d3«¦ro1¦rr1»«kh2¦kl2¦dh1»cs«>=¦<¦==»2
            7: (@s)d«2¦3¦F¦3kh2¦3cs>=2»
            7: «¦2»d(@s + 1)
            4: d{{@n~, @n~, 1}}
            20: «4¦5¦6»d«4¦6¦{{0,1,3,3,7}}»«kh¦kl¦dh¦dl»«1¦2¦3¦4»«¦¦¦cs>3»
            20: «2¦3¦5¦8»d«4¦6¦{{0,1,20}}¦{{-1,1,1,2}}»«¦¦ro1¦cs>1»
            4: «(d% // 30)¦(d20 // 6)¦(d2)d2»
        """,
        "lists": """
            «sum¦count»(@L)
            «min¦max¦sum»(@P)
            @P[«1¦2¦1 + @n mod 2»]
            sum(@n~$a for $a in @L)
            count($a for $a in @L where @t~$a)
            sum($a * $b for $a in 1..@s, $b in «$a..2¦@L~» where @t~$a$b)
            max(@n~$a for $a in @P)
            sum(@n, @n, 1)
            count(distinct([@r, @r]))
            @r.size
            count($a for $a in [@t, @t] where $a)
            count(selections(«¦¦2, ¦@s, »@P))
            «sum¦max»(«sum¦count»($a) for $a in selections(«¦1, ¦2, »@P))
            with_one_set(@P, «1¦2¦@s», @n)[«1¦2»]
            with_size(@r, @n).size
            8: sum(«$a for $a in 1..3 where d2 == 1¦$a + $b for $a in 1..d2, $b in 1..d2¦$a * d2 for $a in 1..d3»)
        """,
        "pools": f"""
            &P[«1¦2¦count(&P)¦1 + @n mod 2»]
            &P[&i]
            (&P[1] - &P[2])
            (&P[«1¦2»] - &Q[«1¦2»])
            «sum¦min¦max¦count»(&P)
            sorted(&P)[«1¦2»]
            sets(&P)[1]
            count(«distinct¦sets»(&P))
            count($a {_EACH} where $a {SIGN} «{FACE}¦@n~¦&P[1]¦max(&Q)¦min(&P)»)
            count($a {_EACH} where $a «==¦==¦{SIGN}» &f)
            count($a {_EACH} where $a == &f)
            sum($a {_EACH} where $a «==¦{SIGN}» &f)
            «sum¦max¦min»(@n~$a {_EACH})
            sum(@n~$a {_EACH} where @t~$a)
            «max¦sum¦min»(«$a * ¦¦»{_COUNT} for $a in «1..4¦0..3¦2..3¦&P¦distinct(&P)¦[3, 1, 2]»)
            «max¦sum»(sum($b for $b in &P where $b {SIGN} $a) for $a in 1..4)
            sum($a * max(0, {_COUNT} - {_THEIRS}) for $a in 1..4)
            count($a for $a in 1..4 where «$a in &P¦{_COUNT} >= 2¦$a in &P and $a + 1 in &P¦$a in &P and $a not in &Q»)
            count($a for $a in «1..2¦1..min(count(&P), count(&Q))» where &P[$a] {SIGN} &Q[«$a¦$a¦1»])
            sum(&P[$a] «¦* $a¦- &Q[$a]» for $a in «1..2¦[2, 1]¦2..2»)
            count($a for $a in 2..count(&P) where &P[$a] «==¦+ 1 ==¦<» &P[$a - 1])
            count($a {_EACH} where $a «in¦not in» &Q)
            count($a {_EACH}, $b in &Q where $a {SIGN} $b)
            score(«&P¦&P¦@P»)
            score(&P)
            «sum¦count»(«without¦unpaired»(&P, «&Q¦&Q¦@L~¦[$a - 1 for $a in &Q]»))
            paired_off(&P, «&Q¦&Q¦@P»)
            paired_off(&P, &Q)
            «count¦count¦sum»(«$a¦1¦&P[$b]» for {_PAIRS}&P[$a] «== &P[$b]¦+ &P[$b] == 4¦> &P[$b]¦> &Q[$b]»)
            3: «max¦sum»(«sets¦sorted»(pool(highest(«1¦2», &P), (&P[«1¦2»] mod 3)d2))) «¦+ @n~»
            6: «sum¦max¦count»(«bag¦without»(&P, pool((«{_SOME}¦min(1, {_SOME})¦sets(&P)[1] - 1»)d2)))
            4: gamble(&P)
            8: «sum¦max»(highest(2, refilled(«&P¦pool(2d3)»)))
            first_over(«&P¦&P¦@P», «1¦2¦@n~»)
            9: sum(«$a * d2¦d2¦($a if d2 == 1 else 0)» for $a in «&P¦@P»)
        """,
        "tables": """
            gear[@g].«hit¦light»
            3: gear[@g].harm
            3: @w.harm
            3: &w.harm
            9: (&w.harm «+¦-» «&w.harm¦harm_of(&w)»)
            9: «sum¦max»(&w.harm for $a in 1..2)
            3: harm_of(@w)
            @w.hit
            [&w.light, &w.heavy][«1¦1¦2 if @t and &w.sturdy else 1»]
            [gear[&g].light, gear[&g].heavy][2 if gear[&g].sturdy else 1]
            bands[@n].bonus
            read_from(bands, @n)
            rows(gear)[«1¦3¦1 + @n mod 3¦@s»].hit
            sum($a.bonus for $a in rows(bands))
            sum(«gear[$a].hit for $a in gear¦$a for $a in bands»)
            3: roll(omens).«gain¦roll»
            6: roll(omens).extra
            2: omens[«2¦3¦4»].extra
        """,
        "open": """
            @O
            @O
            «min¦min¦max»(@O, «3¦6¦@n»)
            (@O «mod¦//» «2¦3»)
            «max¦min»(@O, @O)
            (@O «-¦+» @O)
        """,
        "decks": """
            «count¦sum»(&D)
            count($a for $a in &D where $a > «1¦2»)
            count($a for $a in &H where «$a.suit is red¦$a.rank > 1¦$a.rank == &H[1].rank»)
            «sum¦max»(«$a.rank¦($a.rank if $a.suit is red else 0)» for $a in &H)
            «sets($a.rank for $a in &H)[1]¦count(distinct($a.suit for $a in &H))¦count(distinct(&H))»
            max(count($b for $b in &H where $b.suit == $a) for $a in red | blue)
            3: one_card
            6: count($a for $a in two_tokens where $a is red)
        """,
        "mixed": """
            sum(«highest¦lowest»(«1¦2¦2¦0¦5¦@s», «&P¦@P»))
            «highest¦lowest»(2, &P)[«1¦2»]
            count(bag(&P, «2 of @n~¦&Q¦@n»))
            8: pool(«2 of boost¦boost, setback¦@s~ of boost, setback»).«win¦lose¦spark»
            &Y.«win¦lose¦spark»
            (&Y.win «+¦-¦*» &Y.spark)
            3: boost.«win¦spark»
        """,
        "charts": """
            2: versus[@n, «red¦green¦@c»]
            3: roll(omens + «1¦@s~¦(-1)»«¦, capped¦, capped»).gain
            15: «count(roll(finds))¦sum($a.worth for $a in roll(finds))»
            count($a for $a in grades where $a «<¦>=» @o~)
        """,
        "pasted": """
            7: «1¦2»d4«min2¦ma3¦mi2max3¦rr1rr4¦ro1rr2¦rr1ro>=3¦ro1ro4min(@s)»
            7: 3d4«¦min2¦rr1»«¦kh2¦dl1»cs>=3df«=1¦<=2¦=4»
            9: «1¦2»d«3¦4»xo«¦<2¦>=3»«¦¦kh1¦dl1¦kl2¦cs>=3¦max2»
            6: «3¦4»d3«¦ro1¦min2»«dh1dl1¦kh2kl1¦kl3dh1¦dl1 kh(@s)»«¦s¦cs>=2¦cs>=3df=1»
            4: «(d3, d2 + 1)kh1¦(d2, d3, d2)ph1pl1¦sum(pool(3d3dh1dl1, d2))»
            4: «{d3, d4}kh¦{d2, d3, d2}kl2¦{2d2, d3 + 1}dl1¦{d3, d4}cs>=2»
            25: «1¦2»d4«x>=4¦x=1¦!p¦!!x>=4¦!px=3»«¦¦min2¦max3¦cs>=3¦cs>=3df=1»
            25: «2d4xkh2¦2d4x=1kl1¦2d4!!x=3kh1¦2d4!!max6kl1¦1d5x>=4¦sum(highest(2, pool(2d4x)))»
        """,
        "conditions": """
            4: kept_roll(@n)
        """,
        "settings": """
            edge
            (@n if style is «bold¦wary» else @n)
        """,
        "faults": """
            (@n «//¦mod» @n)
            @L[@n]
            «max¦min»(@L)
            gear[@g].heavy
            6: (@s - 1)d2
            3: d(@s)
            count(«(@s / 2)¦(@s - 1)» of 1)
        """,
    },
    "O": {
        "core": """
            20: «tries¦tries¦tries¦drift»
            20: «d2!¦d3!¦d4!¦d3!!¦d{0,1,2}!¦d4!ro1¦d4!rr2»
            25: 2d«3¦4»«!¦!!kh1¦!!kl1¦!cs>=3¦!!cs>=5¦!cs<3»
        """
    },
    "q": {
        "core": """
            (@n «/¦÷» «2¦3¦-2»)
            (@n «*¦+» «1/2¦0.25¦15%»)
            (@n / (1 + @s))
            (2 ^ (@s - 2))
            ((@n / 2) «mod¦//» «1¦(2/3)»)
        """,
        "measures": """
            chance(@t!)
            mean(@n!)
        """,
        "conditions": "mean(d3 + @s! given d2 + @s! > 1)",
    },
    "s": {"core": "min(«2¦3», abs(@n))\n(@n mod «2¦3¦4»)\nmax(0, min(3, @n))"},
    "t": {
        "core": f"""
            (@n {SIGN} @n)
            (@n {SIGN} «1¦2¦3»)
            (@n «≥¦≤¦≠¦is¦is not» «1¦2»)
            (@t «and¦or¦and¦or¦implies» @t)
            (not @t)
            («@n¦@q» «in¦not in» «1..2¦0..@s¦2..5»)
            (@q {SIGN} «1/2¦1¦@q»)
            2: happens(«1/3¦1/2¦25%¦@s / 3»)
            2: (d«2¦3¦4¦6» «==¦>¦<=» 1)
        """,
        "lists": """
            (@n «in¦not in» «@L¦1 | 3»)
            «all¦any»(@t~$a for $a in @L)
            «all¦any»(@t, @t)
            (@L «==¦!=» @L)
            (@r «==¦!=» @r)
            (@r in [@r, @r])
            @r.flag
            (@c «is¦is not¦==» «red¦green¦"Blue"»)
            (@c «in red | blue¦in colours¦== @c»)
            (@t == @t)
        """,
        "pools": f"""
            («{FACE}¦@n» «in¦not in» &P)
            (&f in &P)
            (&f in &P and &f «in¦not in» &Q)
            (&P[&i] {SIGN} &Q[&i])
            «all¦any»($a {SIGN} «{FACE}¦@n~» {_EACH})
            any({_COUNT} >= 2 for $a in 1..4)
            (sets(&P) == «[2, 1]¦[1, 1]¦[2]¦sets(&Q)»)
            (&P == «&Q¦sorted(&Q)¦[2, 1]¦[3, 2, 1]»)
            («sum¦max¦min»(&P) {SIGN} «sum¦max¦min»(&Q))
        """,
        "tables": """
            «gear[@g]¦@w».sturdy
            («quick¦loud» in gear[@g].tags)
            (gear[@g].hue is red)
            (@g in gear)
            3: (roll(omens).mood is «grim¦calm»)
        """,
        "open": f"""
            (@O {SIGN} «3¦5¦@n¦@O»)
            ([@O, @s] «==¦!=» [@O, 1])
            ({{size: @O}} «==¦!=» {{size: «@O¦2»}})
            400: ({{size: tries}} «== {{size: tries}}¦in [{{size: tries}}]»)
            400: (count(distinct([{{size: tries}}, {{size: tries}}])) == 1)
            (count(distinct(«[{{size: @O}}, {{size: @O}}]¦[@O, @O]¦[[@O], [@O]]»)) == 1)
            (sets(«[@O, @O, 2]¦[{{size: @O}}, {{size: @O}}]»)[1] > 1)
            (@O in «[@O, 2]¦2..6»)
        """,
        "measures": f"""
            (chance(@t!) {SIGN} «1/2¦1/3¦0»)
            (mean(@n!) {SIGN} «2¦3/2»)
        """,
        "charts": """
            (@o «<¦<=¦>¦>=¦==» «graze¦@o»)
            (@o in «miss..graze¦graze..wound»)
        """,
        "decks": """
            («1¦3» in &D)
            «any¦all»($a.suit is red for $a in &H)
            ({rank: 1, suit: red} in &H)
        """,
        "mixed": "(&Y.win > 0«¦ and &Y.spark > 0»)",
        "settings": "(style is bold)\ngritty",
        "faults": "2: happens(@n / 2)",
    },
    "c": {"core": "colours[1 + @n mod 3]\n(«red¦blue» if @t else @c)\nshade(@n)", "tables": "gear[@g].hue"},
    "o": {"core": "grades[1 + @n mod 3]\n«max¦min»(@o, @o)\nsorted([@o, @o])[2]\n(graze if @t else @o)"},
    "g": {"core": '«axe¦bow¦"War club"¦war_club»\n(«axe¦bow» if @t else war_club)\ngear[@g].foil'},
    "w": {
        "core": "gear[@g]\ngear[@g]\n(gear[axe] if @t else gear[bow])\n[gear[$a] for $a in gear][1 + @n mod 3]"
    },
    "r": {
        "core": "{flag: @t, size: @n}\n{flag: «yes¦no», size: @n}\n(@r if @t else @r)",
        "open": "{flag: yes, size: @O}",
    },
    "P": {
        "core": """
            [@n, @n«¦, @n»]
            sorted(«@P¦@n, @n»)
            [@n~$a for $a in «1..3¦@P»]
            6: pool(2d3)
        """,
        "pools": f"""
            10: pool(«3d3¦2d4¦3dF¦3d{{1,1,2,4}}¦2d4ro1¦3d4rr2¦5d2»)
            20: pool(«3d4¦4d3¦2d6¦5d3»)
            10: pool(«4d3kh3¦4d3kl2¦3d4dl1¦4d3dh1¦3d4kh2»)
            15: pool((2 + @n mod 2)d3)
            9: [«d3¦2d2¦2d3kh¦max(d2, d3)¦d2 + $a¦d($a + 1)» for $a in 1..2]
            27: «sorted¦sorted¦»([«d3¦2d2¦3d2kh2¦d2 * d2¦d2 + @s~» for $a in 1..3])
            9: «sorted¦»([d3, d3])
            7: hand
            6: «sorted¦sorted¦»([{_AGAIN} for $a in «@P¦&P¦pool(«2d3¦d2, d3»)¦[d2 * $b for $b in pool(2d2)]»])
            16: «sorted¦¦»(«[d2, d2, d2, d2]¦[d2, dF, d2, 2, d2]¦[d2 for $a in 1..4]»)
        """,
        "open": "«sorted¦»([@O, «@n¦@O»])",
        "decks": "6: two_cards",
        "mixed": """
            12: pool(«d2, d3, d4¦2d2, d4¦d3, 2d2¦2d3kh1, d4¦2 of d3, 2¦d3, d{0,2,5}, @s~ of d2»)
            24: pool(«2d3, 2d2¦2d4, d3¦3d2, 2d3kl1»)
            9: («2¦3» of «d3¦d2¦2d2»)
            «highest¦lowest»(2, @P)
            bag(@P, «@n¦@L»)
            200: pool(«2d3!!¦d3!!, d2¦2d4!»)
        """,
    },
    "L": {
        "core": """
            @P
            («1¦0¦@s»..@s)
            [$a for $a in @P where @t~$a]
            «distinct¦sets¦sorted»(@L)
            without(@L, «@L¦@n»)
            10: pool((@s)d3)
        """,
        "pools": f"""
            &P
            «sets¦distinct»(&P)
            [$a for $a in &P where $a > «1¦2»]
            4: bag(«&P¦[$a {_EACH} where $a > 1]», pool((count($a {_EACH} where $a «== 1¦> 2»))d2))
            6: «sorted¦sorted¦»([{_AGAIN} for $a in «@P¦&P» where «$a > 1¦@t~$a»])
        """,
    },
}

PLAIN = {
    "n": "«0¦1¦1¦2¦2¦3¦-1¦4»",
    "q": "«1/2¦2»",
    "s": "«0¦1¦2¦2¦3»",
    "t": "«yes¦no»",
    "c": "colours[«1¦2¦3»]",
    "o": "grades[«1¦2¦3»]",
    "g": "«axe¦bow¦war_club»",
    "w": "gear[«axe¦bow¦war_club»]",
    "r": "{flag: no, size: «1¦2»}",
    "P": "«[2, 1]¦[1, 3, 3]»",
    "L": "«(1..2)¦[2]¦(1..0)»",
    "O": "«2¦5»",
}
"""What stands in when there is no room for more."""

DECLARATIONS = {
    "harm_of": "rule harm_of(row): row.harm«¦ + row.hit»",
    "read_from": "rule read_from(chart, key): chart[key].bonus",
    "shade": "rule shade(level) -> colours:\n    cases:\n        level < 1: red\n"
    "        level in 1..2: green\n        otherwise: blue",
    "hand": "rule hand: pool(«3d2¦2d3»)",
    "tries": "rule tries:\n    n = 0\n    repeat:\n        n += «1¦1¦2¦d2»\n    until «d2 == 1¦d3 > 1¦d3 == 1»\n    n",
    "drift": "rule drift:\n    n = 0\n    while d«3¦4» == 1:\n        n += «dF¦d{-1,2}¦-1¦d2»\n    n",
    "kept_roll": "rule kept_roll(least):\n    r = d4\n    r «+ d2 ¦»given r «>=¦!=» min(least, «4¦4¦5»)",
    "gamble": "rule gamble(faces):\n    won = 0\n"
    "    for face in faces where face «>¦==» 2: won += «d2¦face * d2»\n    won",
    "first_over": "rule first_over(faces, bar):\n    for face in «faces¦faces¦1..4»:\n"
    "        if face «>¦<=¦==» bar and face in faces: give «face¦count(faces) + face»\n    0",
    "with_one_set": "rule with_one_set(items, at, amount):\n    «¦¦items = bag(items)\n    »"
    "items[«at¦at¦1 + at mod 2»] «=¦+=¦-=¦*=» amount\n    items",
    "with_size": "rule with_size(thing, amount):\n    «thing.size += amount\n    thing¦"
    "both = [thing, thing]\n    both[2].size «=¦-=» amount\n    both[2]»",
    "refilled": "rule refilled(faces):\n    fresh = bag(«¦1»)\n    for face in faces:\n"
    "        if face «>¦==» 2: put face in fresh\n        else: put «d2¦d2 + face¦[d2, 1] back» in fresh\n    fresh",
    "paired_off": "rule paired_off(mine, theirs):\n    left = bag(mine)\n    won = 0\n"
    "    for other in «theirs¦theirs¦sorted(theirs)»:\n"
    "        targets = [one for one in left where one «<=¦<¦>¦>=¦==¦!=» other]\n"
    "        if count(targets) > «0¦0¦0¦1»:\n            «won += 1¦won += other¦won += min(targets)¦won = 1»\n"
    "            take «max¦min»(targets) from left\n«¦        else: won -= 2\n»"
    "    «won¦count(left)¦sum(left)¦won + max(bag(left, 0))»",
    "two_cards": "rule two_cards:\n    «held = draw 2 from pack\n    held¦draw 2 from pack»",
    "one_card": "rule one_card: draw from pack",
    "two_tokens": "rule two_tokens: draw 2 from tokens",
    "pack": "«deck¦bag» pack: «2 of each rank in 1..3¦rank in 1..4¦3 of 1, 2 of 2, 1 of 3¦rank of each rank in 1..3»",
    "pouch": "bag pouch: «2 of 1, 1 of 2¦rank in 1..3¦1 of 0, 2 of 3»",
    "tokens": "bag tokens: 2 of red, «1¦2» of green, 1 of blue",
    "cards": "deck cards: rank in 1..«2¦3», suit in red | blue«¦ where rank != 2 or suit is red»",
    "boost": "die boost: blank, win, «2 win¦win and spark¦spark»",
    "setback": "die setback: «-¦spark», lose«¦, 2 lose»",
    "win": "symbols win cancels lose, spark",
    "grades": "outcomes grades = miss < graze < wound",
    "versus": "chart versus",
    "finds": "table finds:\n    on 4: roll "
    "«again¦twice more, first roll only¦1 more, keeping this row¦twice more, at most 2 times»",
    "gear": "table gear:\n    hue: colours\n    tags: list of text\n    foil: gear",
    "bands": "table bands",
    "omens": "table omens",
    "colours": "outcomes colours = red | green | blue",
    "edge": "setting edge«: 0..3¦» = «1¦2»",
    "gritty": "setting gritty: yes/no = «yes¦no»",
    "style": 'ruling style = bold | wary«¦ "Style":\n    bold "press on"»',
    "rumour": '«missing¦assumption» rumour "what is said of it"',
}
"""Declared when a rulebook mentions them. Each may mention later ones."""

TABLES = {
    "gear": """
| Item | Hit | Harm | Light | Heavy | Sturdy | Hue | Tags | Foil |
|-|-|-|-|-|-|-|-|-|
| Axe | «1¦2» | «1d3¦1d2+1¦2d2» | 1 | 3 | yes | Red | quick, loud | Bow |
| Bow | «0¦-1» | «1d2¦2» | 2 | «-¦n/a¦» | no | Green | quick | War club |
| War club | 3 | «1d2 × 2¦1d3» | 0 | 1 | yes | Blue | - | Axe |
""",
    "bands": """
| Level | Bonus |
|-|-|
| «1 or less¦1 or less¦1 or less¦-1-1» | «0¦-1» |
| «2-3¦2, 3¦2–3¦2-3¦2-3¦2-3¦2¦2-4» | 1 |
| 4+ | «2¦3» |
""",
    "versus": """
| Level | Red | Green | «Blue¦Blue¦Blue¦Grey» |
|-|-|-|-|
| 1 or less | 0 | 1 | «1¦-» |
| «2¦2¦2-3» | 1d2 | 2 | 0 |
| 3+ | 3 | -1 | 2 |
""",
    "finds": """
| d4 | Worth |
|-|-|
| 1-2 | 0 |
| 3 | «1¦1d2» |
| 4 | 2 |
""",
    "omens": """
| «2d2¦2d2¦d4¦d3+1¦d6» | Gain | Extra | Mood |
|-|-|-|-|
| «1-2¦1/2¦2 or less» | 0 | 1d2 | Grim |
| 3 | «1¦2» | 1 | Calm |
| «4+¦4+¦4-6¦4» | 3 | 1d2-1 | Calm |
""",
}
