<?xml version="1.0" encoding="UTF-8"?>
<collection xmlns="http://www.loc.gov/MARC21/slim">
  <record>
    <leader>00000nam a2200000 i 4500</leader>
    <controlfield tag="001">a 1</controlfield>
    <controlfield tag="003">Ex</controlfield>
    <controlfield tag="008">250101s1998    xx            000 0 eng d</controlfield>
    <datafield tag="110" ind1="2" ind2=" "><subfield code="a">Example Canal Society,</subfield><subfield code="e">author.</subfield></datafield>
    <datafield tag="245" ind1="1" ind2="0">
      <subfield code="a">Locks &amp; "pounds" :</subfield>
      <subfield code="b">a survey /</subfield>
      <subfield code="c">by the Society.</subfield>
    </datafield>
    <datafield tag="264" ind1=" " ind2="1"><subfield code="b">Example Press,</subfield><subfield code="c">1997.</subfield></datafield>
    <datafield tag="650" ind1=" " ind2="0"><subfield code="a">Canals</subfield><subfield code="v">Maps.</subfield></datafield>
    <datafield tag="856" ind1="4" ind2="0"><subfield code="u">https://example.org/locks/</subfield></datafield>
  </record>
  <record>
    <leader>00000dam a2200000 i 4500</leader>
    <controlfield tag="001">withdrawn</controlfield>
  </record>
  <record>
    <leader>00000nam a2200000 i 4500</leader>
    <datafield tag="260" ind1=" " ind2=" "><subfield code="c">[c1905]</subfield></datafield>
  </record>
</collection>
